"""What a run stores. Reports and exports are derived from these records alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tiltyard.agents._player import Transcript
from tiltyard.core._task import Action, Ending, Verdict, VerdictKind
from tiltyard.core._world import Options

NOT_PROVED = Verdict(kind="unknown", reason="The prover has not been run on it.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """A task's place in a run. Entries may share a task id; each is played and counted."""

    name: str  # unique in the run
    world: str
    task_id: str
    path: str  # of the run's own copy, relative to the run's folder
    origin: str  # the template, file or folder that the user named
    labels: Mapping[str, str]  # choices included
    seed: int | None = None  # that its suite recorded, which fixes its random parts


@dataclass(frozen=True, slots=True, kw_only=True)
class Proof:
    """What was found out about one instance: a task with its random parts and rules settled."""

    instance: str  # from World.instance_key
    task_id: str
    seed: int
    options: Options
    verdict: Verdict = NOT_PROVED
    warnings: tuple[str, ...] = ()
    features: Mapping[str, float] = field(default_factory=dict)
    found_kind: VerdictKind | None = None  # by the prover, where a pass has since shown more

    @property
    def prover_kind(self) -> VerdictKind:
        """The verdict by which episodes are counted. No agent's pass has a part in it."""
        return self.found_kind or self.verdict.kind

    @property
    def is_refuted(self) -> bool:
        """The prover said impossible, yet an agent passed: a fault of ours."""
        return self.found_kind == "impossible"


@dataclass(frozen=True, slots=True, kw_only=True)
class EpisodeRecord:
    """One agent on one entry with one seed. In a match, each participant has such a record."""

    entry: str
    agent: str
    number: int  # from 0; all agents get the same seed for the same entry and number
    seed: int
    instance: str
    options: Options
    passed: bool | None  # False after the agent's error; None if it could not be played
    reward: float | None
    steps: int | None  # after an error, the valid actions before it
    actions: tuple[Action, ...] | None  # None for results that were measured elsewhere
    ending: Ending | None = None  # None if it is unplayed, or its ending was not recorded
    error: str | None = None
    match: str = ""  # shared by the participants of one match; empty for an agent on its own
    seat: int = 0  # the place of the participant's team in its match
    terms: Mapping[str, float] | None = None  # in a match: the named parts of its fitness
    timeout_s: float | None = None  # the limit that the agent ran into, if it did
    tokens_in: int | None = None  # of a language model, if its server counted them
    tokens_out: int | None = None
    # A store takes it with the episode, and gives it back through `transcript`.
    transcript: Transcript | None = field(default=None, compare=False, repr=False)
    # Hashes of the files that the agent has newly opened. A store keeps them by agent.
    data_files: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def fitness(self) -> float:
        """The reward as contests count it: lower is better."""
        return 0.0 - (self.reward or 0.0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    """Where a failed episode was lost."""

    winnable_until: int  # the most of its actions after which a pass was found
    rescue: tuple[Action, ...]  # that pass
    lost_at: int | None  # the fewest after which a pass was proved impossible
    reason: str  # that proof's; empty if there is none, or the episode simply ended there
    budget: int | None  # of each search
    rules: str  # the versions of Tiltyard and the world under which this holds
    work: int  # what finding it cost, in steps

    @property
    def is_exact(self) -> bool:
        return self.lost_at == self.winnable_until + 1


@dataclass(frozen=True, slots=True, kw_only=True)
class PlayedMatch:
    """A match of a contest. Its entry is an environment of the game."""

    name: str  # unique in the run
    entry: str
    round: int  # from 0
    number: int  # from 0 in each round, and shared by the environments of one pairing
    seed: int
    steps: int
    teams: tuple[tuple[EpisodeRecord, ...], ...]  # by seat, then member

    def episodes(self) -> list[EpisodeRecord]:
        return [episode for team in self.teams for episode in team]

    def is_forfeited(self) -> bool:
        return any(episode.error for episode in self.episodes())

    def fitnesses(self) -> list[float]:
        """Return each team's fitness. Lower is better."""
        return [sum(episode.fitness for episode in team) for team in self.teams]
