"""The text that a fine-tuned T5 reads and writes, and the loading of its weights."""

import re
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._imports import require_extra
from tiltyard.worlds.voxel import _grid as zone
from tiltyard.worlds.voxel._grid import AIR, COLOURS, GROUND, RADIUS, Grid

MARKER_FILE, FORMAT = "tiltyard.json", 1
MAX_INPUT, MAX_OUTPUT = 512, 192  # tokens

_COMMAND = re.compile(rf"(put|pick) ({'|'.join(COLOURS)}) (\d\d?) (\d\d?) (\d\d?)")


def write_prompt(text: str, start: Grid) -> str:
    blocks = ", ".join(_spell(*block) for block in zone.to_blocks(start)) or "empty"
    plain = " ".join(re.sub(r"<(Architect|Builder)>", r"\1:", text).split())  # T5 has no "<"
    return f"implement the instruction: {plain} world: {blocks}"


def write_commands(start: Grid, target: Grid) -> str:
    before, after = zone.to_blocks(start), zone.to_blocks(target)
    picks = [f"pick {_spell(*block)}." for block in before if block not in after]
    return " ".join(picks + [f"put {_spell(*block)}." for block in after if block not in before])


def apply_commands(commands: str, start: Grid) -> Grid:
    """Commands that cannot be read, or lie outside the zone, are skipped."""
    grid = start.copy()
    for command in commands.split("."):
        if found := _COMMAND.fullmatch(command.strip()):
            cell = int(found[3]) - RADIUS, int(found[4]) + GROUND, int(found[5]) - RADIUS
            if zone.in_zone(*cell):
                colour = zone.colour_number(found[2]) if found[1] == "put" else AIR
                grid[zone.grid_index(*cell)] = colour
    return grid


def load_pretrained(source: str | Path) -> tuple[Any, Any]:
    """Return a tokenizer and a model. Only safetensors are read, and none of the model's code."""
    require_extra("t5")
    import transformers

    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            source, use_safetensors=True, trust_remote_code=False
        )
    except Exception as error:  # the hub, tokenizers and safetensors each have their own kinds
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        fix = "Name a T5 with safetensors weights, such as google/flan-t5-small."
        raise InputError(Problem(f"the model cannot be loaded: {cause}. {fix}", source)) from error
    return tokenizer, model


def tokenize(tokenizer: Any, texts: list[str], limit: int) -> Any:
    return tokenizer(texts, max_length=limit, padding=True, truncation=True, return_tensors="pt")


def _spell(x: int, y: int, z: int, colour: int) -> str:
    """Count from the zone's north-west corner, since a minus sign would cost a token."""
    return f"{COLOURS[colour - 1]} {x + RADIUS} {y - GROUND} {z + RADIUS}"
