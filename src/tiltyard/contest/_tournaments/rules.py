"""The settings that decide who meets whom, and what a result is worth."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tiltyard.contest._ratings.online import BRADLEY_TERRY, SYSTEMS
from tiltyard.core._errors import InputError, suggest
from tiltyard.core._options import Choice, Number, Option, Switch

if TYPE_CHECKING:
    from tiltyard.contest._games.game import GameConfig

# Each in the order of its number in a configuration.
EVALUATORS = ("simple", "tournament", "rating")
TOURNAMENT_TYPES = (
    "round-robin",
    "swiss",
    "last-vs-all",
    "single-elimination",
    "double-elimination",
    "k-random",
    "similar-strength",
)

# Terms are rounded to four decimals, and a match has about ten of them.
DRAW_TOLERANCE = 0.001

# What may change a configuration's rules, as flags and as keywords.
RULE_FLAGS: dict[str, Option] = {
    "evaluator": Choice(None, EVALUATORS),
    "type": Choice(None, TOURNAMENT_TYPES),
    "system": Choice(None, (BRADLEY_TERRY, *SYSTEMS)),
    "rounds": Number(None, 1),
    "seeds_per_match": Number(None, 1),
    "swap_seats": Switch(False),
    "draw_tolerance": Number(None, 0.0, 1e300),
    "seed": Number(None, 0),
}

_UNSEEDED = 2  # a RandomSeedMode; 0 and 1 start from the initial seed


@dataclass(frozen=True, slots=True, kw_only=True)
class Rules:
    """Plain JSON values all, so `Rules(**dataclasses.asdict(rules))` stores and restores them."""

    evaluator: str = "rating"
    organisation: str = "similar-strength"  # the tournament's type
    system: str = "trueskill"
    rounds: int = -1  # below 1, as many as the type needs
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


def rules_from(config: "GameConfig", **flags: Any) -> Rules:
    """Return a configuration's rules, changed by those of RULE_FLAGS that are not None."""
    for name in flags.keys() - RULE_FLAGS.keys():
        raise TypeError(f"there is no keyword {name!r}. {suggest(name, RULE_FLAGS)}")
    changes = {key: RULE_FLAGS[key].read(key, v) for key, v in flags.items() if v is not None}
    data = config.data
    settings: dict[str, Any] = {
        "evaluator": "rating" if "system" in changes else EVALUATORS[data["EvaluatorType"]],
        "system": SYSTEMS[max(data["RatingSystemType"], 0)],
        "rounds": data["CompetitionRounds"],
        "teams_per_match": config.teams_per_match,
        "team_size": config.team_size,
        "new_teams": data["CreateNewTeamsEachRound"],
        "seeds_per_match": 1 if config.quirks else max(data["RerunTimes"], 1),
        "swap_seats": data["SwapCompetitionMatchTeams"],
        "draw_tolerance": 0.0 if config.quirks else DRAW_TOLERANCE,
        "seed": config.initial_seed,
        "same_starts": config.quirks and data["RandomSeedMode"] != _UNSEEDED,
        "quirks": config.quirks,
    }
    if changes.get("system") == BRADLEY_TERRY:  # which leaves the pairing to the configuration's
        del changes["system"]
    usual_type = TOURNAMENT_TYPES[data["CompetitionOrganizationType"]]  # -1 gives the default
    rules = Rules(organisation=changes.pop("type", usual_type), **settings | changes)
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
