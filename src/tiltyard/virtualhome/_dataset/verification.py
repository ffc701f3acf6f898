"""Replaying a dataset, ours or VirtualHome's, to find what in it disagrees."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem, first_few
from tiltyard.core._fields import FieldReader, collecting
from tiltyard.core._source import MAX_FILE_BYTES
from tiltyard.runtime._executor import Workers, execute, shares_disk
from tiltyard.runtime._progress import progress_bar
from tiltyard.runtime._user_files import TextFile
from tiltyard.virtualhome._dataset import layout
from tiltyard.virtualhome._dataset.store import built_settings
from tiltyard.virtualhome._execution import run_acts
from tiltyard.virtualhome._preconditions import facts_from_json
from tiltyard.worlds.household._binding import bind_ids
from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._dialects import default_dialect
from tiltyard.worlds.household._graph import Change, Graph, graph_from_json
from tiltyard.worlds.household._program import Program, parse_program
from tiltyard.worlds.household._scene import SceneState

MAX_STATE_LIST_BYTES = 1024 * 2**20
MAX_LISTED_DIFFERENCES = 3

Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class _Sample:
    """The files that a dataset has of one program in one scene, by folder."""

    program: str
    scene: str
    files: Mapping[str, TextFile]

    def carried(self) -> "_Sample":
        files = {folder: file.carried() for folder, file in self.files.items()}
        return _Sample(self.program, self.scene, files)


def _find_samples(root: Path) -> list[_Sample]:
    found = {f: layout.files_by_name(root / f, layout.suffix_of(f)) for f in layout.FOLDERS}
    samples = []
    for name in sorted({name for folder in layout.BY_SCENE for name in found[folder]}):
        (scene, _, program), files = name.partition("/"), {}
        for folder, paths in found.items():
            if path := paths.get(name if folder in layout.BY_SCENE else program):
                limit = MAX_STATE_LIST_BYTES if folder == layout.STATE_LISTS else MAX_FILE_BYTES
                files[folder] = TextFile(path, limit)
        samples.append(_Sample(program, scene, files))
    if not samples:
        fix = f"Name the folder that holds {layout.BOUND} and {layout.GRAPHS}."
        raise InputError(Problem(f"there is nothing to verify here. {fix}", root))
    return samples


def verify_dataset(
    root: Path, catalogue: Catalogue, dialect: str | None, workers: Workers, *, progress: bool
) -> list[Row]:
    """Return a row for each program and scene. The default dialect is the build's or graph's."""
    samples, built_with, rows = _find_samples(root), built_settings(root), []
    verifier = _Verifier(root, catalogue, dialect or built_with.get("dialect"), built_with)
    sent = samples if shares_disk(workers) else map(_Sample.carried, samples)
    with (
        closing(execute(verifier, sent, workers=workers)) as finished,
        progress_bar("Replays", len(samples), quiet=not progress) as advance,
    ):
        for row in finished:
            rows.append(row)
            advance(1)
    return sorted(rows, key=lambda row: (row["program"], row["scene"]))


@dataclass(frozen=True, slots=True)
class _Verifier:
    root: Path
    catalogue: Catalogue
    dialect: str | None  # None for each graph's own
    built_with: Mapping[str, Any]  # empty if we did not build it

    def do(self, job: _Sample) -> Row:
        found: list[Problem] = []
        in_source: list[Problem] = []
        with collecting(found):
            # Facts need only be readable: they may come from other rules, or from a person.
            if file := job.files.get(layout.FACTS):
                facts_from_json(file.json(), file.path)
        with collecting(found):
            found += self._check_replay(job)
        with collecting(in_source):
            in_source += _check_source(job)
        problems, warnings = list(map(str, found)), [str(p) for p in in_source if p not in found]
        # VirtualHome corrected its programs between releases, so theirs may differ with reason.
        if self.built_with:
            problems, warnings = problems + warnings, []
        row = {"program": job.program, "scene": job.scene, "agrees": not problems}
        return {**row, "problems": problems, "warnings": warnings}

    def close(self) -> None:
        """Nothing was started."""

    def _check_replay(self, sample: _Sample) -> Iterator[Problem]:
        files = sample.files
        needed = layout.scene_folders(state_lists=self.built_with.get("state_lists", False))
        for folder in (folder for folder in needed if folder not in files):
            path = self.root / layout.file_name(folder, sample.program, sample.scene)
            yield Problem("this file is missing. Build the program again.", path)
        if layout.BOUND not in files or layout.GRAPHS not in files:
            return
        pair, path = files[layout.GRAPHS].json(), files[layout.GRAPHS].path
        start, final = (
            graph_from_json(_part(pair, key, dict, path), path)
            for key in ("init_graph", "final_graph")
        )
        program = _read_program(files[layout.BOUND])
        scene = SceneState(start, self.dialect or default_dialect(start), program.agent)
        execution = run_acts(scene, bind_ids(program, start, self.catalogue))
        if execution.failure:
            reason, step, cause = execution.failure
            message = f"step {step} fails under {scene.dialect} ({reason}): {cause}"
            yield Problem(message, program.path, program.steps[len(scene.history)].line)
            return
        if difference := _difference(final, scene.graph()):
            yield Problem(f"the final graph {difference}", path)
        if layout.STATE_LISTS in files:
            yield from _check_state_list(files[layout.STATE_LISTS], start, execution.changes())


def _check_source(sample: _Sample) -> Iterator[Problem]:
    """Apart from inserted steps, the bound program has the verbs and labels of its source."""
    if layout.PROGRAMS not in sample.files or layout.BOUND not in sample.files:
        return
    source = _read_program(sample.files[layout.PROGRAMS])
    file, mark = sample.files[layout.BOUND], layout.INSERTED_MARK.strip()
    path, text = file.path, file.text()
    inserted = {n for n, line in enumerate(text.split("\n"), 1) if line.rstrip().endswith(mark)}
    steps = [step for step in parse_program(text, path).steps if step.line not in inserted]
    for step, original in zip(steps, source.steps, strict=False):
        labels, wanted = ([ref.number for ref in each.refs] for each in (step, original))
        if (step.verb, labels) != (original.verb, wanted):
            yield Problem(f"this step is {original} in {source.path}.", path, step.line)
            return
    if len(steps) != len(source.steps):
        yield Problem(f"it has {len(steps)} steps, and {source.path} {len(source.steps)}.", path)


def _read_program(file: TextFile) -> Program:
    return parse_program(file.text(), file.path)


def _check_state_list(file: TextFile, start: Graph, changes: list[Change]) -> Iterator[Problem]:
    path = file.path
    stored = _part(file.json(), "graph_state_list", list, path)
    if len(stored) != len(changes) + 1:
        yield Problem(f"it has {len(stored)} graphs, and the replay {len(changes) + 1}.", path)
        return
    graph = start.copy()
    for done, data in enumerate(stored):
        if done:
            graph.apply(changes[done - 1])
        if difference := _difference(graph_from_json(data, path), graph):
            which = f"the graph after step {done}" if done else "the first graph"
            yield Problem(f"{which} {difference}", path)
            return


def _part(data: Any, key: str, kind: type, path: Path) -> Any:
    part = FieldReader().fields(data, [key], unknown="allow").get(key)
    if not isinstance(part, kind):
        raise InputError(Problem(f'it has no "{key}". Build the program again.', path))
    return part


def _difference(stored: Graph, replayed: Graph) -> str | None:
    """Say in a few words how a stored graph differs from the replay's."""
    if stored == replayed:
        return None
    ours, theirs = _facts(replayed), _facts(stored)
    parts = []
    for verb, facts in ("has", theirs - ours), ("lacks", ours - theirs):
        if facts:
            parts.append(f"{verb} {first_few(sorted(facts), MAX_LISTED_DIFFERENCES)}")
    return f"differs from the replay: it {', and '.join(parts)}." if parts else None


def _facts(graph: Graph) -> set[str]:
    nodes = graph.nodes
    facts = {f"{nodes[start]} {relation} {nodes[end]}" for start, relation, end in graph.edges}
    for node in nodes.values():
        facts.update([str(node)], (f"{node} {word}" for word in node.states | node.properties))
    return facts
