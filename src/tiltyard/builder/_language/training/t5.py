"""Fine-tuning a T5 to write `put` and `pick` commands, with the settings of the IGLU baseline."""

import hashlib
import json
import random
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tiltyard.builder._language import t5
from tiltyard.builder._language.training import trainer
from tiltyard.builder._language.training.optimiser import adam_state, restore_adam
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import write_text
from tiltyard.core._identity import derive_seed, hash_text
from tiltyard.core._json import read_json
from tiltyard.core._weights import Checkpoint
from tiltyard.runtime._output import compare, open_output, refuse
from tiltyard.worlds.voxel._grid import AIR, COLOURS, Grid, colour_number
from tiltyard.worlds.voxel._rows import TaskRow

CHECKPOINT_KIND = "T5 checkpoint"
BATCH_SIZE, LEARNING_RATE = 4, 1e-4
SAVE_EVERY = 200
_IGNORED = -100  # the label that the loss skips


@contextmanager
def open_t5_trainer(
    base: str,
    rows: Sequence[TaskRow],
    config: trainer.LanguageConfig,
    output: Path,
    device: torch.device,
) -> Iterator["T5Trainer | trainer.FinishedTraining"]:
    folder, marker_file = output.resolve(), output / t5.MARKER_FILE
    is_free = not output.exists() or (output.is_dir() and not any(output.iterdir()))
    if not (is_free or marker_file.is_file()):
        message = "this is there already, and is not a fine-tuned T5. Choose another name."
        raise InputError(Problem(message, output))
    tokenizer, model = t5.load_pretrained(base)
    hashes = {"rows": trainer.hash_rows(rows), "base": _hash_weights(model)}
    settings = {**hashes, "steps": config.steps, "seed": config.seed}
    new = Checkpoint(f"{folder.name}.checkpoint.npz", CHECKPOINT_KIND, settings)
    migrate = partial(_migrate, new, base, rows)
    with open_output(
        folder, new, "training", may_change=["steps"], migrate=migrate, beside=True
    ) as checkpoint:
        marker = read_json(marker_file) if marker_file.is_file() else {"settings": settings}
        refuse(compare(marker.get("settings", {}), settings), output, noun="model")
        if marker.get("is_finished"):
            yield trainer.FinishedTraining(config.steps)
        else:
            yield T5Trainer(rows, tokenizer, model.to(device).train(), output, checkpoint)


def _migrate(new: Checkpoint, base: str, rows: Sequence[TaskRow], folder: Path) -> None:
    """Convert the safetensors checkpoint of Tiltyard 0.1."""
    old = (folder / new.file_name).with_suffix(".safetensors")
    if not old.exists():
        return
    import safetensors

    run = [t5.FORMAT, base, new.settings["seed"], [row.to_json() for row in rows]]
    try:
        with safetensors.safe_open(old, "pt") as file:
            about = file.metadata() or {}
            if about.get("run") != hash_text(json.dumps(run)):
                refuse(["other rows, another T5 or another seed"], old, noun="checkpoint")
            arrays = {name: file.get_tensor(name).float().numpy() for name in file.keys()}  # noqa: SIM118
    except safetensors.SafetensorError:
        raise InputError(Problem("this is damaged. Move it away to train afresh.", old)) from None
    with new.open_in(folder) as checkpoint:
        checkpoint.save(arrays, done=int(about["done"]))
    old.unlink()


class T5Trainer:
    def __init__(
        self,
        rows: Sequence[TaskRow],
        tokenizer: Any,
        model: Any,
        output: Path,
        checkpoint: Checkpoint,
    ) -> None:
        self._rows, self._tokenizer, self._model, self._output = rows, tokenizer, model, output
        self._checkpoint, self._settings = checkpoint, checkpoint.settings
        self._parameters = dict(model.named_parameters())
        self._adam = torch.optim.AdamW(self._parameters.values(), LEARNING_RATE, fused=True)
        self.done = 0
        if checkpoint.is_resumed:
            with checkpoint.restoring(), torch.no_grad():
                self.done = int(checkpoint.about()["done"])
                tensors = {name: torch.from_numpy(a) for name, a in checkpoint.arrays.items()}
                for name, parameter in self._parameters.items():
                    parameter.copy_(tensors.pop(name))
                restore_adam(self._adam, self._parameters, tensors)
            checkpoint.arrays.clear()  # a copy of the weights, which may be large
        if self.done > self._settings["steps"]:
            message = f"this training is at step {self.done:,} already. Raise --steps."
            raise InputError(Problem(message, checkpoint.path))

    def run(self, on_step: trainer.OnStep) -> None:
        while self.done < self._settings["steps"]:
            loss = self._step()
            self.done += 1
            if self.done % SAVE_EVERY == 0 and self.done < self._settings["steps"]:
                tensors = self._parameters | adam_state(self._adam, self._parameters)
                arrays = {name: each.float().numpy(force=True) for name, each in tensors.items()}
                self._checkpoint.save(arrays, done=self.done)
            on_step(self.done, loss)
        self._output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._output.parent, prefix=".tiltyard-") as scratch:
            self._model.save_pretrained(scratch)
            self._tokenizer.save_pretrained(scratch)
            self._mark(is_finished=False)
            for file in Path(scratch).iterdir():
                file.replace(self._output / file.name)
        self._mark(is_finished=True)
        self._checkpoint.path.unlink(missing_ok=True)

    def _mark(self, *, is_finished: bool) -> None:
        marker = {"format": t5.FORMAT, "settings": self._settings, "is_finished": is_finished}
        write_text(self._output / t5.MARKER_FILE, json.dumps(marker))

    def _step(self) -> float:
        seed = derive_seed(self._settings["seed"], self.done)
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
        device = self._model.device
        loss = self._model(**inputs.to(device), labels=labels.to(device)).loss
        loss.backward()
        self._adam.step()
        self._adam.zero_grad()
        return float(loss.item())


def _hash_weights(model: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for parameter in model.parameters():
        digest.update(parameter.detach().float().cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def _recoloured(row: TaskRow, rng: random.Random) -> tuple[str, Grid, Grid]:
    """Shuffle the colours, in the words and the worlds alike."""
    new = rng.sample(COLOURS, len(COLOURS))
    numbers = np.array([AIR, *(colour_number(name) for name in new)], np.int8)
    words = rf"(?i)\b(?:{'|'.join(COLOURS)})"
    text = re.sub(words, lambda found: new[COLOURS.index(found[0].casefold())], row.text)
    assert row.target is not None
    return text, numbers[row.start], numbers[row.target]
