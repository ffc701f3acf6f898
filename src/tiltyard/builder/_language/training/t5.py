"""Fine-tuning a T5 to write `put` and `pick` commands, with the settings of the IGLU baseline."""

import hashlib
import json
import random
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from tiltyard.builder._language import t5
from tiltyard.builder._language.training.optimiser import adam_state, restore_adam
from tiltyard.builder._language.training.trainer import check_settings
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import atomic_path, write_text
from tiltyard.core._identity import derive_seed, hash_text
from tiltyard.core._json import read_json
from tiltyard.worlds.voxel._grid import AIR, COLOURS, Grid
from tiltyard.worlds.voxel._rows import Row

BATCH_SIZE, LEARNING_RATE = 4, 1e-4
SAVE_EVERY = 200
_IGNORED = -100  # the label that the loss skips


class FineTuning:
    """A run that continues from its checkpoint, if there is one. A finished model is kept."""

    def __init__(
        self,
        rows: Sequence[Row],
        base: str,
        output: Path,
        device: torch.device,
        *,
        steps: int,
        seed: int,
    ) -> None:
        is_free = not output.exists() or (output.is_dir() and not any(output.iterdir()))
        if not (is_free or (output / t5.MARKER_FILE).is_file()):
            message = "this is there already, and is not a fine-tuned T5. Choose another name."
            raise InputError(Problem(message, output))
        self._rows, self._output, self.device = rows, output, device
        self._steps, self._seed = steps, seed
        self.checkpoint = output.resolve().with_name(
            f"{output.resolve().name}.checkpoint.safetensors"
        )
        self._run = hash_text(json.dumps([t5.FORMAT, base, seed, [row.to_json() for row in rows]]))
        self._tokenizer, model = t5.load_pretrained(base)
        self._model = model.to(device).train()
        self._parameters = dict(self._model.named_parameters())
        self._adam = torch.optim.AdamW(self._parameters.values(), LEARNING_RATE, fused=True)
        self._settings = {
            "rows": hash_text(json.dumps([row.to_json() for row in rows])),
            "base": _hash_weights(model),
            "steps": steps,
            "seed": seed,
        }
        marker = {} if is_free else read_json(output / t5.MARKER_FILE)
        if not is_free:
            check_settings(marker.get("settings", {}), self._settings, output, "model")
        self.is_finished = bool(marker.get("is_finished"))
        self.done = steps if self.is_finished else 0
        if self.checkpoint.exists() and not self.is_finished:
            self._restore()

    def run(self, report: Callable[[int, float], None]) -> None:
        if self.is_finished:
            return
        while self.done < self._steps:
            loss = self._step()
            self.done += 1
            if self.done % SAVE_EVERY == 0 and self.done < self._steps:
                self._save()
            report(self.done, loss)
        self._output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._output.parent, prefix=".tiltyard-") as scratch:
            self._model.save_pretrained(scratch)
            self._tokenizer.save_pretrained(scratch)
            self._mark(is_finished=False)
            for file in Path(scratch).iterdir():
                file.replace(self._output / file.name)
        self._mark(is_finished=True)
        self.checkpoint.unlink(missing_ok=True)

    def _mark(self, *, is_finished: bool) -> None:
        marker = {"format": t5.FORMAT, "settings": self._settings, "is_finished": is_finished}
        write_text(self._output / t5.MARKER_FILE, json.dumps(marker))

    def _step(self) -> float:
        seed = derive_seed(self._seed, self.done)
        rng = random.Random(seed)
        torch.manual_seed(seed)
        prompts, answers = [], []
        for row in rng.choices(self._rows, k=BATCH_SIZE):
            text, start, target = _recoloured(row, rng)
            prompts.append(t5.write_prompt(text, start))
            answers.append(t5.write_commands(start, target))
        inputs = t5.tokenize(self._tokenizer, prompts, t5.MAX_INPUT)
        outputs = t5.tokenize(self._tokenizer, answers, t5.MAX_OUTPUT)
        labels = outputs.input_ids.masked_fill(outputs.attention_mask == 0, _IGNORED)
        loss = self._model(**inputs.to(self.device), labels=labels.to(self.device)).loss
        loss.backward()
        self._adam.step()
        self._adam.zero_grad()
        return float(loss.item())

    def _save(self) -> None:
        tensors = self._parameters | adam_state(self._adam, self._parameters)
        with atomic_path(self.checkpoint) as scratch:
            save_file(tensors, scratch, {"run": self._run, "done": str(self.done)})

    @torch.no_grad()
    def _restore(self) -> None:
        fix = "Repeat its command to continue it, or choose another output."
        try:
            with safe_open(self.checkpoint, "pt") as file:
                about = file.metadata() or {}
                if about.get("run") != self._run or int(about["done"]) > self._steps:
                    cause = "this checkpoint is of other rows or settings."
                    raise InputError(Problem(f"{cause} {fix}", self.checkpoint))
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except SafetensorError:
            message = "the checkpoint is damaged. Move it away to train afresh."
            raise InputError(Problem(message, self.checkpoint)) from None
        for name, parameter in self._parameters.items():
            parameter.copy_(tensors.pop(name))
        restore_adam(self._adam, self._parameters, tensors)
        self.done = int(about["done"])


def _hash_weights(model: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for parameter in model.parameters():
        digest.update(parameter.detach().float().cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def _recoloured(row: Row, rng: random.Random) -> tuple[str, Grid, Grid]:
    """Shuffle the colours, in the words and the worlds alike."""
    new = rng.sample(COLOURS, len(COLOURS))
    numbers = np.array([AIR, *(COLOURS.index(name) + 1 for name in new)], np.int8)
    words = rf"(?i)\b(?:{'|'.join(COLOURS)})"
    text = re.sub(words, lambda found: new[COLOURS.index(found[0].casefold())], row.text)
    assert row.target is not None
    return text, numbers[row.start], numbers[row.target]
