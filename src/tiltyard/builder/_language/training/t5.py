"""Fine-tuning a T5 to write `put` and `pick` commands, with the settings of the IGLU baseline."""

import hashlib
import json
import random
import re
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tiltyard.builder._language import t5
from tiltyard.builder._language.training.trainer import LanguageJob, hash_rows
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import write_text
from tiltyard.core._identity import derive_seed, hash_text
from tiltyard.core._json import read_json
from tiltyard.core._weights import Checkpoint
from tiltyard.runtime._output import compare, open_output, refuse
from tiltyard.training._tensors import adam_tensors, load_into, to_arrays
from tiltyard.worlds.voxel._grid import AIR, COLOURS, Grid, colour_number
from tiltyard.worlds.voxel._rows import TaskRow

CHECKPOINT_KIND = "T5 checkpoint"
BATCH_SIZE, LEARNING_RATE = 4, 1e-4
SAVE_EVERY = 200
_IGNORED = -100  # the label that the loss skips


def fine_tune(base: str, job: LanguageJob) -> None:
    """Write the fine-tuned model, unless it is finished."""
    output, folder, marker_file = job.output, job.output.resolve(), job.output / t5.MARKER_FILE
    is_free = not output.exists() or (output.is_dir() and not any(output.iterdir()))
    if not (is_free or marker_file.is_file()):
        message = "this is there already, and is not a fine-tuned T5. Choose another name."
        raise InputError(Problem(message, output))
    tokenizer, model = t5.load_pretrained(base)
    hashes = {"rows": hash_rows(job.rows), "base": _hash_weights(model)}
    settings = {**hashes, "steps": job.steps, "seed": job.seed}
    new = Checkpoint(f"{folder.name}.checkpoint.npz", CHECKPOINT_KIND, settings)
    migrate = partial(_migrate, new, base, job.rows)
    with open_output(
        folder, new, "training", may_change=["steps"], migrate=migrate, beside=True
    ) as checkpoint:
        marker = read_json(marker_file) if marker_file.is_file() else {"settings": settings}
        refuse(compare(marker.get("settings", {}), settings), output, noun="model")
        if marker.get("is_finished"):
            job.on_start(job.steps)
        else:
            _learn(job, tokenizer, model.to(job.device).train(), checkpoint)
            _write_model(output, tokenizer, model, settings)
            checkpoint.path.unlink(missing_ok=True)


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


def _learn(job: LanguageJob, tokenizer: Any, model: Any, checkpoint: Checkpoint) -> None:
    parameters, done = dict(model.named_parameters()), 0
    adam = torch.optim.AdamW(parameters.values(), LEARNING_RATE, fused=True)
    moments = adam_tensors(adam, parameters)
    if checkpoint.is_resumed:
        with checkpoint.restoring():
            done = int(checkpoint.about()["done"])
            # Version 0.1 stored none for a weight that gets no gradient.
            stored = {name: each for name, each in moments.items() if name in checkpoint.arrays}
            load_into(parameters | stored, checkpoint.arrays)
        checkpoint.arrays.clear()  # a copy of the weights, which may be large
    if done > job.steps:
        message = f"this training is at step {done:,} already. Raise --steps."
        raise InputError(Problem(message, checkpoint.path))
    job.on_start(done)
    while done < job.steps:
        loss = _batch_loss(job.rows, tokenizer, model, derive_seed(job.seed, done))
        loss.backward()
        adam.step()
        adam.zero_grad()
        done += 1
        if done % SAVE_EVERY == 0 and done < job.steps:
            checkpoint.save(to_arrays(parameters | moments), done=done)
        job.on_step(done, loss.item())


def _batch_loss(rows: Sequence[TaskRow], tokenizer: Any, model: Any, seed: int) -> Any:
    rng = random.Random(seed)
    torch.manual_seed(seed)
    batch = [_recoloured(row, rng) for row in rng.choices(rows, k=BATCH_SIZE)]
    prompts = [t5.write_prompt(text, start) for text, start, _ in batch]
    answers = [t5.write_commands(start, target) for _, start, target in batch]
    inputs = t5.tokenize(tokenizer, prompts, t5.MAX_INPUT)
    outputs = t5.tokenize(tokenizer, answers, t5.MAX_OUTPUT)
    labels = outputs.input_ids.masked_fill(outputs.attention_mask == 0, _IGNORED)
    return model(**inputs.to(model.device), labels=labels.to(model.device)).loss


def _write_model(output: Path, tokenizer: Any, model: Any, settings: dict[str, Any]) -> None:
    marker = {"format": t5.FORMAT, "settings": settings, "is_finished": False}
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".tiltyard-") as scratch:
        model.save_pretrained(scratch)
        tokenizer.save_pretrained(scratch)
        write_text(output / t5.MARKER_FILE, json.dumps(marker))
        for file in Path(scratch).iterdir():
            file.replace(output / file.name)
    write_text(output / t5.MARKER_FILE, json.dumps(marker | {"is_finished": True}))


def _hash_weights(model: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for parameter in model.parameters():
        digest.update(parameter.detach().float().cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def _recoloured(row: TaskRow, rng: random.Random) -> tuple[str, Grid, Grid]:
    """Shuffle the colours, in the words and the worlds alike."""
    new = rng.sample(COLOURS, len(COLOURS))
    numbers = np.array([AIR, *(colour_number(name) for name in new)], np.int8)
    words = rf"(?i)\b(?:{'|'.join(COLOURS)})(?=s?(?![a-z])|block)"
    text = re.sub(words, lambda found: new[COLOURS.index(found[0].casefold())], row.text)
    assert row.target is not None
    return text, numbers[row.start], numbers[row.target]
