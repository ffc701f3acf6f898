"""Train the language network at a size that no flag offers, and keep its last checkpoint."""

import json
from pathlib import Path

import torch

from tiltyard.builder._language.network import Shape
from tiltyard.training._language.trainer import Plan, Training
from tiltyard.worlds.voxel._rows import parse_row

rows = [parse_row(json.loads(Path("inputs/rows.jsonl").read_text()))]
plan = Plan(steps=4, hold_out=0, shape=Shape(4, 1, 1, 2, 2))
checkpoint, kept = Path("language.checkpoint.npz"), []
training = Training(rows, plan, Path("language.npz"), torch.device("cpu"))
training.run(lambda done, loss: done == 4 and kept.append(checkpoint.read_bytes()))
checkpoint.write_bytes(kept[0])
