"""The page of an audit, derived from its store alone."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem, plural
from tiltyard.core._redaction import redact
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.core._world import Auditable
from tiltyard.evaluation._audit.auditing import PAGE_NAME
from tiltyard.evaluation._audit.findings import Row, Tally, describe_flag, tally_by_label
from tiltyard.evaluation._audit.store import AuditStore
from tiltyard.evaluation._audit.trivial import RANDOM_EPISODES
from tiltyard.report._packing import pack
from tiltyard.report._page import claim, write_page
from tiltyard.report._replays import Replays

MAX_WORK = 10_000_000  # in poses; the replays are what this page is for, so it is a run's tenfold

_SHOWN = ("task", "verdict", "findings", "flags", "needs", "touched", "without", "labels", "seed")


def write_audit_page(folder: Path, output: Path | None = None) -> Path:
    """Write the findings, with each shortcut replayed beside the task's proof."""
    with AuditStore.open(folder) as store:
        path, about = claim(output or folder / PAGE_NAME), store.about()
        if "entries" not in about:
            cause = "this audit has not finished. Repeat its command to resume it."
            raise InputError(Problem(cause, folder))
        pairs = list(store.rows())
    audited = [(row, evidence) for row, evidence in pairs if "error" not in row]
    rows, replays = [row for row, _ in audited], Replays(allowance=MAX_WORK)
    tasks = [{key: row[key] for key in _SHOWN} | {"panels": _panels(row)} for row in rows]
    drawers = [
        _draw_panels(row, evidence, task["panels"], about["versions"], replays)
        for task, (row, evidence) in zip(tasks, audited, strict=True)
        if task["panels"]
    ]
    while drawers and not replays.is_full():  # each task gets a replay before any gets a second
        drawers = [each for each in drawers if not replays.is_full() and next(each, False)]
    tally = Tally.of(rows)
    content = {
        "about": about,
        "tally": tally,
        "flags": {flag: describe_flag(flag) for flag in tally.flags()},
        "by_label": tally_by_label(rows, about["by"]),
        "errors": [row["error"] for row, _ in pairs if "error" in row],
        "random_episodes": RANDOM_EPISODES,
        "replays": replays,
        "left_out": sum("drawing" not in panel for task in tasks for panel in task["panels"][1:]),
        "data": pack(sorted(tasks, key=lambda task: not task["findings"])),
    }
    scripts = ("player.js", "audit.js")
    return write_page(path, "audit.html.jinja", content, scripts=scripts, styles=["audit.css"])


def _panels(row: Row) -> list[dict[str, Any]]:
    """Return the captions of the proof and of each shortcut, if there is a shortcut."""
    plays = [("Proof", row["solution"])] * bool(row["shortcuts"]) + [
        (each["agent"] or f"without {each['without']}", each["actions"])
        for each in row["shortcuts"]
    ]
    return [
        {"title": title, "note": plural(len(actions), "step")}
        if actions
        else {"title": "Task", "note": "No pass is known."}
        for title, actions in plays
    ]


def _draw_panels(
    row: Row,
    evidence: Mapping[str, Any],
    panels: list[dict[str, Any]],
    versions: Mapping[str, Any],
    replays: Replays,
) -> Iterator[bool]:
    """Draw the proof, and then one shortcut each time that the iterator is advanced."""
    try:
        world, seed = load_world(row["world"]), row["seed"]
        if versions[world.name] != world.version:
            raise InputError(f"the rules of the {world.name} world have changed since this audit.")
        source = Source(evidence["text"], Path(f"task{world.suffixes[0]}"), is_stored=True)
        task, options = world.read(source)[0], world.read_options(evidence["options"])
        ablations = world.ablations(task, seed, options) if isinstance(world, Auditable) else []
        settings = {a.what: (a.task, a.options) for a in ablations}
        panels[0]["drawing"] = replays.add(world.draw(task, seed, options, row["solution"] or ()))
        for panel, shortcut in zip(panels[1:], row["shortcuts"], strict=True):
            own, rules = settings[shortcut["without"]] if shortcut["without"] else (task, options)
            panel["drawing"] = replays.add(world.draw(own, seed, rules, shortcut["actions"]))
            yield True
    except Exception as error:  # the findings must not be lost over a picture
        cause = str(error) if isinstance(error, InputError) else repr(error)
        replays.fault = replays.fault or redact(cause)
