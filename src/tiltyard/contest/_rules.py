"""The settings that decide who meets whom, and what a result is worth."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tiltyard.core._errors import InputError, suggest

if TYPE_CHECKING:
    from tiltyard.contest._games.config import Config

# Each in the order of its number in a configuration.
EVALUATORS = ("simple", "tournament", "rating")
SYSTEMS = ("trueskill", "glicko2", "elo", "weng-lin")
ORGANISATIONS = (
    "round-robin",
    "swiss",
    "last-vs-all",
    "single-elimination",
    "double-elimination",
    "k-random",
    "similar-strength",
)

BRADLEY_TERRY = "bradley-terry"  # fitted to all results, where SYSTEMS update match by match

# Terms are rounded to four decimals, and a match has about ten of them.
DRAW_TOLERANCE = 0.001

_UNSEEDED = 2  # of the configuration's seed modes


@dataclass(frozen=True, slots=True, kw_only=True)
class Rules:
    """Plain JSON values all, so `Rules(**dataclasses.asdict(rules))` stores and restores them."""

    evaluator: str = "rating"
    organisation: str = "similar-strength"
    system: str = "trueskill"
    rounds: int = -1  # below 1, as many as the organisation needs
    teams_per_match: int = 2
    team_size: int = 1
    new_teams: bool = False  # rebuild the teams from the ratings each round
    seeds_per_match: int = 1
    swap_seats: bool = False
    draw_tolerance: float = DRAW_TOLERANCE
    seed: int = 0
    same_starts: bool = False  # all matches share their seeds, of which the first is `seed`
    quirks: bool = False

    def __post_init__(self) -> None:
        for noun, name, known in (
            ("evaluator", self.evaluator, EVALUATORS),
            ("tournament type", self.organisation, ORGANISATIONS),
            ("rating system", self.system, SYSTEMS),
        ):
            if name not in known:
                raise InputError(f"no {noun} is named {name!r}. {suggest(name, known)}")
        if self.evaluator != "simple" and self.seats < 2:
            raise InputError(
                f"the {self.evaluator} evaluator needs at least 2 teams in a match. "
                "For a game that is played alone, use the simple evaluator (EvaluatorType 0)."
            )
        is_one_on_one = self.seats == 2 and self.team_size == 1
        if self.evaluator == "rating" and self.system in ("glicko2", "elo") and not is_one_on_one:
            raise InputError(
                f"{self.system} rates one against one, and these matches have {self.seats} teams "
                f"of {self.team_size}. Use trueskill (RatingSystemType 0) or weng-lin."
            )

    @property
    def seats(self) -> int:
        """The number of teams in a match."""
        if self.evaluator == "simple":
            return 1
        return self.teams_per_match if self.organisation == "similar-strength" else 2


def rules_from(config: "Config", **changes: str | float | None) -> Rules:
    """Return a configuration's rules, with those fields changed that are given and not None."""
    settings: dict[str, Any] = {
        "evaluator": "rating" if changes.get("system") else EVALUATORS[config.evaluator],
        "organisation": ORGANISATIONS[config.organisation],  # -1, for unused, gives the default
        "system": SYSTEMS[max(config.rating_system, 0)],
        "rounds": config.rounds,
        "teams_per_match": config.teams_per_match,
        "team_size": config.team_size,
        "new_teams": config.new_teams_each_round,
        "seeds_per_match": 1 if config.quirks else config.reruns,
        "swap_seats": config.swap_seats,
        "draw_tolerance": 0.0 if config.quirks else DRAW_TOLERANCE,
        "seed": config.initial_seed,
        "same_starts": config.quirks and config.seed_mode != _UNSEEDED,
        "quirks": config.quirks,
    }
    settings |= {name: value for name, value in changes.items() if value is not None}
    rules = Rules(**settings)
    if rules.seats != (needed := config.teams_per_match):
        fix = "the simple evaluator (EvaluatorType 0)"
        if needed > 1 and rules.evaluator == "simple":
            fix = "the tournament or rating evaluator (EvaluatorType 1 or 2)"
        elif needed > 1:
            fix = "the type similar-strength (CompetitionOrganizationType 6)"
        raise InputError(
            f"a match of {config.game} {config.environments[0]} seats {needed}, "
            f"and these rules seat {rules.seats}. Use {fix}."
        )
    return rules
