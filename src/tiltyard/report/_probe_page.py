"""A probe's page: each weakness with its rule, its evidence and its pair, side by side."""

from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.evaluation._probe.probing import FAILURES, SIDES
from tiltyard.evaluation._probe.scores import rescore, unexplained_rule
from tiltyard.evaluation._runs.replay import Replayer
from tiltyard.evaluation._store.store import Store
from tiltyard.report._packing import pack
from tiltyard.report._page import claim, write_page
from tiltyard.report._replays import Replays, draw_episode
from tiltyard.report._report import REPORT_NAME


def write_probe_page(folder: Path, output: Path | None = None) -> Path:
    with Store.open(folder) as store:
        path, about, replays = claim(output or folder / REPORT_NAME), store.about(), Replays()
        if "findings" not in about:
            cause = "this probe has not finished. Repeat its command to resume it."
            raise InputError(Problem(cause, folder))
        findings = about["findings"]
        if "left_out" not in findings:
            findings = rescore(findings, store)
        pairs = [weakness["pair"] for weakness in findings["weaknesses"]]
        drawings = [[_draw(store, pair[side], replays) for side in SIDES] for pair in pairs]
    content = {
        "about": about,
        "findings": findings,
        "unexplained": unexplained_rule(findings["elsewhere"], has_rules=bool(pairs)),
        "suite": FAILURES,
        "replays": replays,
        "data": pack(drawings),
    }
    return write_page(path, "probe.html.jinja", content, scripts=("player.js", "probe.js"))


def _draw(store: Store, side: dict[str, Any], replays: Replays) -> list[int] | None:
    entry = store.entry(side["task"])
    assert entry is not None
    (episode,) = store.episodes(entry=entry.name, number=side["episode"])
    try:
        task = store.task(entry.task_id)
        Replayer(store).check_episode(task, episode)
        return replays.add(draw_episode(task, episode))
    except Exception as error:  # the rules must not be lost over a picture
        replays.fault = str(error) if isinstance(error, InputError) else repr(error)
        return None
