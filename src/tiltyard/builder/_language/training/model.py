"""The network in PyTorch. `_language/network.py` runs the same weights in NumPy."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tiltyard.builder._language import features
from tiltyard.builder._language.features import FAR, MOVES, PADDING, REMOVE, UNKNOWN, WINDOW
from tiltyard.builder._language.network import (
    BIAS_GAIN,
    FAR_AXES,
    FAR_OUTPUTS,
    Architecture,
    Floats,
)
from tiltyard.builder._language.training.batches import EncodedExample
from tiltyard.worlds.voxel._grid import AIR, COLOURS

_MASKED = -1e4
_DROPOUT = 0.1
_CLARITY_WEIGHT = 0.5


def _dropout(x: Tensor, is_training: bool) -> Tensor:
    """Dropout with one mask for all of an example's tokens, which is far cheaper on a CPU."""
    return x * functional.dropout(torch.ones_like(x[:, :1]), _DROPOUT) if is_training else x


class _Block(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.heads = shape.heads
        self.attention_norm, self.mlp_norm = nn.LayerNorm(shape.width), nn.LayerNorm(shape.width)
        self.qkv = nn.Linear(shape.width, 3 * shape.width, bias=False)
        self.mix = nn.Linear(shape.width, shape.width, bias=False)
        self.up = nn.Linear(shape.width, 2 * shape.width)
        self.down = nn.Linear(2 * shape.width, shape.width, bias=False)

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        qkv = self.qkv(self.attention_norm(x)).unflatten(-1, (3, self.heads, -1))
        query, key, value = qkv.permute(2, 0, 3, 1, 4).flatten(1, 2)
        scores = torch.baddbmm(bias, query, key.mT, alpha=query.shape[-1] ** -0.5)
        attended = (scores.softmax(-1) @ value).unflatten(0, (-1, self.heads))
        x = x + _dropout(self.mix(attended.transpose(1, 2).flatten(2)), self.training)
        return x + _dropout(self.down(self.up(self.mlp_norm(x)).relu()), self.training)


class EditTransformer(nn.Module):
    """A transformer that picks each edit as an anchor and a move from it, or stops."""

    def __init__(self, shape: Architecture, n_words: int) -> None:
        super().__init__()
        width, pair = shape.width, shape.pair_width
        self.words = nn.Embedding(n_words, shape.word_width, padding_idx=PADDING)
        self.window = nn.Linear(WINDOW * shape.word_width, width, bias=False)
        self.facts = nn.Parameter(0.15 * torch.randn(features.FEATURE_COUNT, width))  # embeddings
        self.relations = nn.Parameter(0.1 * torch.randn(shape.heads, features.RELATIONS))
        self.layers = nn.ModuleList(_Block(shape) for _ in range(shape.layers))
        self.norm = nn.LayerNorm(width)
        self.step, self.anchor = nn.Linear(width, 2 * pair), nn.Linear(width, 2 * pair)
        self.offsets = nn.Embedding(features.OFFSETS, pair)
        self.choice = nn.Linear(pair, MOVES + len(COLOURS))
        self.far = nn.Linear(width, FAR_OUTPUTS)
        self.stop, self.unclear = nn.Linear(width, 1), nn.Linear(width, 1)
        with torch.no_grad():
            self.words.weight *= 0.5
            self.offsets.weight *= 0.1
            self.stop.bias.add_(4)  # it competes with hundreds of moves

    def start_from(self, weights: Mapping[str, Floats]) -> None:
        """Take a trained model's weights. Words that it lacks begin as its unknown word."""
        tensors = {name: torch.from_numpy(array) for name, array in weights.items()}
        words = tensors["words.weight"]
        new = words[UNKNOWN].expand(self.words.num_embeddings - len(words), -1)
        self.load_state_dict(tensors | {"words.weight": torch.cat([words, new])})

    def read(self, batch: EncodedExample) -> Tensor:
        margin = WINDOW // 2
        windows = functional.pad(batch.words, (margin, margin)).unfold(1, WINDOW, 1)
        is_word = (batch.words != PADDING)[..., None]
        x = self.window(self.words(windows).flatten(2)) * is_word
        x = _dropout(x + batch.multi_hot.float() @ self.facts, self.training)
        bias = (BIAS_GAIN * self.relations).index_select(1, batch.relations.flatten().long())
        bias = bias.view(-1, *batch.relations.shape).transpose(0, 1)
        is_later = torch.arange(x.shape[1], device=x.device) > batch.attends_to[:, None, :, None]
        bias = (bias + _MASKED * is_later).flatten(0, 1)
        for layer in self.layers:
            x = layer(x, bias)
        hidden: Tensor = self.norm(x)
        return hidden

    def forward(self, batch: EncodedExample) -> Tensor:
        """Return the mean loss of an example."""
        hidden = self.read(batch)
        # From here on there is a row for each real step, so that padding costs nothing.
        is_step = batch.credit.sum(-1) + batch.stops > 0
        example = is_step.nonzero()[:, 0]
        steps = hidden[example, batch.step_tokens[is_step]]
        everyone = torch.arange(len(hidden), device=hidden.device)
        anchors = self.anchor(hidden[everyone[:, None], batch.anchor_tokens])
        anchors = anchors.index_select(0, example)
        (step_part, query), (anchor_part, key) = self.step(steps).chunk(2, -1), anchors.chunk(2, -1)
        pairs = step_part[:, None] + anchor_part + self.offsets(batch.step_offsets[is_step])
        moves, colours = self.choice(pairs.relu()).split([MOVES, len(COLOURS)], -1)
        moves = moves + (key * query[:, None]).sum(-1, keepdim=True) * key.shape[-1] ** -0.5
        moves = moves.masked_fill(~batch.is_legal[is_step], _MASKED)
        probs = torch.cat([moves.flatten(1), self.stop(steps)], 1).softmax(-1)

        credit = batch.credit[is_step]
        step, edit = credit.nonzero().T
        owner = example[step]
        cell, colour = batch.edit_cells[owner, edit], batch.edit_colours[owner, edit]
        wanted = _Wanted(step, cell, colour, batch.anchor_cells[owner])
        edits = _edit_probs(wanted, probs[:, :-1].view_as(moves), colours, self.far(steps))
        stops = probs[:, -1] * batch.stops[is_step]
        right = stops.index_add(0, step, edits * credit[step, edit])

        unclear, is_marked = batch.unclear.T
        odds = self.unclear(hidden[everyone, batch.step_tokens[:, 0]])[:, 0]
        clarity = functional.binary_cross_entropy_with_logits(odds, unclear, is_marked)
        loss: Tensor = _CLARITY_WEIGHT * clarity - (right + 1e-9).log().sum() / len(hidden)
        return loss


class _Wanted(NamedTuple):
    """A row for each edit that would be right at some step."""

    step: Tensor
    cell: Tensor
    colour: Tensor
    anchor_cells: Tensor


def _edit_probs(wanted: _Wanted, moves: Tensor, colours: Tensor, far: Tensor) -> Tensor:
    """Add up all the ways of choosing each edit. `moves` is (steps, anchors, MOVES)."""
    n_anchors = moves.shape[1]
    pair = wanted.step[:, None] * n_anchors + torch.arange(n_anchors, device=moves.device)
    way = wanted.cell[:, None] - wanted.anchor_cells
    distance = way.abs().amax(-1)
    is_removal = (wanted.colour == AIR)[:, None]
    near = ((way.clamp(-1, 1) + 1) * way.new_tensor([9, 3, 1])).sum(-1)
    near_prob = moves.take(pair * MOVES + near.masked_fill(is_removal, REMOVE))

    far_prob = moves[..., FAR].take(pair)
    for axis, (lowest, size, outputs) in enumerate(FAR_AXES):
        options = far[:, outputs].softmax(-1).index_select(0, wanted.step)
        by_place = options.gather(1, wanted.cell[:, axis, None] - lowest)
        far_prob = far_prob * (by_place + options.gather(1, way[..., axis] + 2 * size - 1))

    colour = pair * len(COLOURS) + (wanted.colour[:, None] - 1).clamp(min=0)
    placing = (near_prob * (distance <= 1) + far_prob) * colours.softmax(-1).take(colour)
    return torch.where(is_removal, near_prob * (distance == 0), placing).sum(1)
