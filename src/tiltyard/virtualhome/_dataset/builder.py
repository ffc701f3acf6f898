"""A worker's part of a build: one program's files, for each of its scenes."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.runtime._user_files import TextFile, pack
from tiltyard.virtualhome._dataset import layout
from tiltyard.virtualhome._dataset.draft import Draft
from tiltyard.virtualhome._dataset.facts import Fact, facts_text, read_facts
from tiltyard.virtualhome._dataset.inference import Rejected, infer_facts
from tiltyard.virtualhome._dataset.journal import NO_SCENE, create_file
from tiltyard.virtualhome._dataset.preparation import prepare_draft
from tiltyard.virtualhome._dataset.trial import run_prepared
from tiltyard.virtualhome._dataset.writing import EncodedGraph
from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._program import Program, ProgramError, parse_program


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """What decides a program's files, besides its scene and the catalogue."""

    seed: int = 0
    dialect: str = "v1"
    clutter: bool = True
    repair: bool = False
    state_lists: bool = True


@dataclass(slots=True, kw_only=True)
class Outcome:
    """How a program fared in a scene. `step` and `line` count in the program as it was given."""

    parses: bool = False
    executable: bool = False
    step: int | None = None
    line: int | None = None
    reason: str | None = None
    message: str | None = None
    rejected: str | None = None  # why inference gave no facts
    inserted: list[int] = field(default_factory=list)  # steps, counted in the repaired program

    def fail(self, error: ProgramError) -> None:
        self.reason, self.message = error.kind, error.problems[0].message
        self.step, self.line = error.step, error.line


@dataclass(frozen=True, slots=True)
class Job:
    program: str
    scenes: tuple[str, ...]
    source: TextFile
    given_facts: TextFile | None
    folders: list[str]  # those of the first two that are to be filled

    def carried(self) -> "Job":
        facts = self.given_facts and self.given_facts.carried()
        return replace(self, source=self.source.carried(), given_facts=facts)


@dataclass(frozen=True, slots=True)
class Result:
    program: str
    scene: str
    outcome: Outcome
    files: dict[str, int] = field(default_factory=dict)  # checksums, by path under the root
    unwritten: dict[str, bytes] = field(default_factory=dict)  # packed, in the order of writing


@dataclass(frozen=True, slots=True)
class Builder:
    root: Path | None  # None where it cannot be reached: the files then go back with the results
    scenes: Mapping[str, Graph]
    catalogue: Catalogue
    settings: Settings
    _loaded: dict[str, tuple[Draft, EncodedGraph]] = field(default_factory=dict)

    def do(self, job: Job) -> list[Result]:
        """Return the result for the program alone, then one for each scene."""
        alone = Result(job.program, NO_SCENE, Outcome())
        program, facts = self._read(job, alone)
        results = [Result(alone.program, scene, replace(alone.outcome)) for scene in job.scenes]
        if program:
            for result in results:
                self._try(program, facts, result)
        return [alone, *results]

    def close(self) -> None:
        self._loaded.clear()

    def _load(self, scene: str) -> tuple[Draft, EncodedGraph]:
        if scene not in self._loaded:
            draft = Draft(_compacted(self.scenes[scene]), self.catalogue)
            self._loaded[scene] = draft, EncodedGraph(draft.graph)
        return self._loaded[scene]

    def _read(self, job: Job, result: Result) -> tuple[Program | None, list[Fact]]:
        """Write the program and its facts. Even one with a verb that has no rule gets facts."""
        text = program = facts = None
        try:
            text = job.source.text()
            facts = self._facts(job, text, result.outcome)
            program = parse_program(text, job.source.path)
            result.outcome.parses = True
        except ProgramError as error:
            result.outcome.fail(error)
        except InputError as error:
            problem = error.problems[0]
            # Of the facts' file only the name is kept, so the record is the same in any folder.
            place = job.given_facts.path.name if job.given_facts and text is not None else None
            result.outcome.reason = "unreadable"
            result.outcome.message = str(replace(problem, path=place))
        if text is not None and layout.PROGRAMS in job.folders:
            self._write(result, layout.PROGRAMS, [text.encode()])
        if facts is not None and layout.FACTS in job.folders:
            self._write(result, layout.FACTS, [facts_text(facts).encode()])
        return program, facts or []

    def _facts(self, job: Job, text: str, outcome: Outcome) -> list[Fact] | None:
        if job.given_facts:
            return read_facts(job.given_facts)
        try:
            return infer_facts(parse_program(text, job.source.path, any_verb=True), self.catalogue)
        except Rejected as rejection:
            outcome.rejected = str(rejection)
            return None

    def _try(self, program: Program, facts: list[Fact], result: Result) -> None:
        settings = self.settings
        draft, encoded_scene = self._load(result.scene)
        try:
            prepared = prepare_draft(
                draft.copy(),
                program,
                facts,
                derive_seed(settings.seed, result.program, result.scene),
                clutter=settings.clutter,
                dialect=settings.dialect,
            )
            trial = run_prepared(prepared, program, settings.dialect, may_repair=settings.repair)
        except ProgramError as error:
            result.outcome.fail(error)
            return
        result.outcome.executable, result.outcome.inserted = True, trial.inserted
        start = encoded_scene.encode(prepared.graph)
        self._write(result, layout.GRAPHS, start.pair_chunks(trial.changes))
        if settings.state_lists:
            self._write(result, layout.STATE_LISTS, start.state_list_chunks(trial.changes))
        # Last, so that a program in this folder always has its graphs.
        self._write(result, layout.BOUND, [trial.text(program).encode()])

    def _write(self, result: Result, folder: str, chunks: Iterable[bytes]) -> None:
        name = layout.file_name(folder, result.program, result.scene)
        if self.root is None:
            result.unwritten[name] = pack(chunks)
        else:
            result.files[name] = create_file(self.root / name, chunks)


def _compacted(scene: Graph) -> Graph:
    """Let edges share their ids and words, which makes each of the many passes over them faster."""
    ids = {node: node for node in scene.nodes}
    return Graph(scene.nodes, {(ids[a], sys.intern(word), ids[b]) for a, word, b in scene.edges})
