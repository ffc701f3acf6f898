"""Checkouts of Embodied Agent Interface, in its own layout."""

import json
from collections import defaultdict
from pathlib import Path

import msgspec
from household_data import with_delta

PACKAGE = Path("src/virtualhome_eval")
GOALS = PACKAGE / "resources/virtualhome/task_state_LTL_formula_accurate.json"
DATASET = PACKAGE / "dataset/programs_processed_precond_nograb_morepreconds"
GROUP = "TrimmedTestScene1_graph/results_intentions_march-13-18"
GRAPHS, PROGRAMS = (
    DATASET / "init_and_final_graphs" / GROUP,
    DATASET / "executable_programs" / GROUP,
)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else msgspec.json.encode(content))


def write_checkout(folder, tasks):
    """Each task is its identifier, gold program, goal, first graph and last graph."""
    goals = defaultdict(dict)
    for identifier, gold, goal, first, last in tasks:
        goals[gold.partition("\n")[0]][identifier] = {"vh_goal": goal, "tl_goal": "unread"}
        write(folder / PROGRAMS / f"file{identifier}.txt", gold)
        write(
            folder / GRAPHS / f"file{identifier}.json", {"init_graph": first, "final_graph": last}
        )
    write(folder / GOALS, json.dumps({"scene_1": goals}, indent=4))
    return folder


def shared_tasks(reference):
    """Yield the tasks that the reference data has, for `write_checkout`."""
    for row, first in reference.released():
        if row.get("goal"):
            last = with_delta(first.copy(), row["final"])
            identifier = row["id"].partition("/file")[2]
            yield identifier, row["text"], row["goal"], first.to_json(), last.to_json()
