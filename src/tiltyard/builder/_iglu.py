"""The two layouts in which the IGLU instruction data was published, read as rows."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tiltyard.core._csv import column_key, read_table
from tiltyard.core._errors import InputError, Problem, plural, suggest
from tiltyard.core._files import check_ours, check_output, write_text
from tiltyard.core._json import read_json
from tiltyard.worlds.voxel._grid import Grid, empty_grid, to_blocks, to_grid
from tiltyard.worlds.voxel._rows import ARCHITECT, BUILDER, TaskRow

SINGLE_TURN_TABLE, MULTI_TURN_TABLE = "clarifying_questions_train.csv", "dialogs.csv"

_FLOOR_OFFSET = 64
# Minecraft's ids for blue, green, red, orange, purple and yellow, in two versions.
_COLOUR_OF_ID = {
    block_id: colour
    for ids in ((57, 59, 60, 47, 56, 50), (86, 88, 91, 89, 90, 87))
    for colour, block_id in enumerate(ids, 1)
}
_TRUTHS = dict.fromkeys(("yes", "y", "true", "1", "1.0"), True)
_TRUTHS |= dict.fromkeys(("no", "n", "false", "0", "0.0"), False)


class _TableRow:
    """A row of a table, whose columns are found whatever their case and spacing."""

    def __init__(self, cells: dict[str, str], path: Path, line: int) -> None:
        self._cells, self.path, self.line = cells, path, line

    def __getitem__(self, column: str) -> str:
        return self._cells.get(column_key(column), "")

    def truth(self, column: str) -> bool | None:
        if self[column] and self[column].casefold() not in _TRUTHS:
            raise self.error(f"{column} is {self[column]!r}. Write Yes or No.")
        return _TRUTHS.get(self[column].casefold())

    def number(self, column: str) -> int:
        found = re.fullmatch(r"(?:cq-game-)?(\d{1,18})(?:\.0)?", self[column], re.IGNORECASE)
        if not found:
            raise self.error(f"{column} is {self[column]!r}. It should end in a whole number.")
        return int(found[1])

    def inside(self, folder: Path, column: str) -> Path:
        name = self[column].replace("\\", "/")
        if not name or Path(name).anchor or ".." in Path(name).parts:
            raise self.error(f"{column} is {name!r}. Give a path inside the data's folder.")
        return folder / name

    def error(self, message: str) -> InputError:
        return InputError(Problem(message, self.path, self.line))


def convert_iglu(source: Path, output: Path | None) -> tuple[str, str]:
    """Return the rows as JSON Lines and a summary. Write the rows to `output`, if given."""
    if output:
        check_output(output, (".jsonl", ".ndjson"), [source])
    rows, skipped = read_iglu(source)
    left_out = ", ".join(f"{reason} ({count:,})" for reason, count in skipped.most_common())
    summary = plural(len(rows), "task") + (f". Left out: {left_out}." if skipped else ".")
    if not rows:
        raise InputError(Problem(f"{summary} Keep the table beside its folders of worlds.", source))
    text = "".join(f"{json.dumps(row.to_json())}\n" for row in rows)
    if output:
        check_ours(output, lambda path: path.read_bytes() == text.encode())
        write_text(output, text)
    return text, summary


def read_iglu(source: Path) -> tuple[list[TaskRow], Counter[str]]:
    """Read a data set's folder or table. Return its rows, and count those left out by reason."""
    if source.is_dir():
        tables = [source / name for name in (SINGLE_TURN_TABLE, MULTI_TURN_TABLE)]
        if not any(table.is_file() for table in tables):
            cause = f"the folder has neither {SINGLE_TURN_TABLE} nor {MULTI_TURN_TABLE}."
            raise InputError(Problem(f"{cause} Name the folder that holds one.", source))
        source = next(table for table in tables if table.is_file())
    table = read_table(source)
    keys = [column_key(name) for name in table.header]
    is_multi_turn = not {"partitionkey", "stepid"}.isdisjoint(keys)
    for column in (
        ("PartitionKey", "StepId", "IsHITQualified", "instruction")
        if is_multi_turn
        else ("GameId", "InitializedWorldPath", "InputInstruction")
    ):
        if column_key(column) not in keys:
            message = f"the table has no column {column}. {suggest(column, table.header)}"
            raise InputError(Problem(message, source, table.header_line))
    records = [_TableRow(dict(zip(keys, cells, strict=True)), source, n) for n, cells in table.rows]
    skipped = Counter[str]()
    read = _multi_turn if is_multi_turn else _single_turn
    return list(read(records, source.parent, skipped)), skipped


def read_world(path: Path) -> Grid:
    """Read the blocks that a recorded game ended with. Its `tape` is never looked at."""
    try:
        blocks = [
            [x, y - _FLOOR_OFFSET, z, _COLOUR_OF_ID[block_id]]
            for x, y, z, block_id in read_json(path)["worldEndingState"]["blocks"]
        ]
        return to_grid(blocks)
    except InputError as error:
        raise InputError(*(Problem(p.message, path, p.line) for p in error.problems)) from None
    except (KeyError, TypeError, ValueError):
        ids = ", ".join(map(str, sorted(_COLOUR_OF_ID)))
        form = f"worldEndingState.blocks must list [x, y, z, id], with ids among {ids}."
        raise InputError(Problem(f"this is not an IGLU world: {form}", path)) from None


def _single_turn(
    records: list[_TableRow], folder: Path, skipped: Counter[str]
) -> Iterator[TaskRow]:
    results, seen = folder / "target_world_states/builder-data", set()
    for record in records:
        game = record.number("GameId")
        authors = results / f"actionHit/game-{game}/game-{game}-step-action"
        start_file = record.inside(folder, "InitializedWorldPath")
        if game in seen:
            skipped["repeated id"] += 1
            continue
        seen.add(game)
        if not (authors.is_file() and start_file.is_file()):
            skipped["no start" if authors.is_file() else "no target"] += 1
            continue
        start, target = read_world(start_file), read_world(authors)
        if np.array_equal(start, target):
            skipped["no change"] += 1
            continue
        others = sorted(results.glob(f"cq-game-{game}/[!.]*"))
        rebuilt = to_blocks(read_world(others[0])) if others else None
        extras = {
            "structure": start_file.parent.name.rpartition("-")[2].upper(),
            "start_id": f"{start_file.parent.name}/{start_file.name}",
            "clear": record.truth("IsInstructionClear"),
            "question": record["ClarifyingQuestion"] or None,
            "rebuilt": rebuilt,
            "agreed": rebuilt == to_blocks(target),
        }
        text = record["InputInstruction"]
        yield TaskRow(
            id=f"CQ-game-{game}", instruction=text, start=start, target=target, extras=extras
        )


def _multi_turn(records: list[_TableRow], folder: Path, skipped: Counter[str]) -> Iterator[TaskRow]:
    games = defaultdict(list)
    for record in records:
        if record.truth("IsHITQualified") is not False:
            games[record.inside(folder / "builder-data", "PartitionKey")].append(record)
    for worlds, steps in games.items():
        if worlds.is_dir():
            steps.sort(key=lambda record: record.number("StepId"))
            yield from _turns(steps, worlds, skipped)
        else:
            skipped["game without a folder"] += 1


def _turns(steps: list[_TableRow], worlds: Path, skipped: Counter[str]) -> Iterator[TaskRow]:
    said: list[str] = []
    start, turn, first_of_turn = empty_grid(), 0, 0
    for record in steps:
        step = record.number("StepId")
        if step % 2:
            if text := record["instruction"] or record["Answer4ClarifyingQuestion"]:
                said.append(ARCHITECT + re.sub(r"\$+", "\n", text))
        elif question := record["ClarifyingQuestion"]:
            said.append(BUILDER + re.sub(r"\$+", "\n", question))
        elif not (worlds / f"step-{step}").is_file():
            skipped["game's end, from a missing world on"] += 1
            return
        elif (target := read_world(worlds / f"step-{step}")).any() and said[first_of_turn:]:
            yield TaskRow(
                id=f"{worlds.name}/{turn}",
                instruction="\n".join(said[first_of_turn:]),
                dialog="\n".join(said),
                start=start,
                target=target,
                extras={"structure": record["structureId"] or worlds.name, "turn": turn},
            )
            start, turn, first_of_turn = target, turn + 1, len(said)
