"""The settings that decide who meets whom, and what a result is worth."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiltyard.games._config import Config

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

# Terms are rounded to four decimals, and a match has about ten of them.
DRAW_TOLERANCE = 0.001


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
    quirks: bool = False


def rules_from(config: "Config", **changes: str | float | None) -> Rules:
    """Return a configuration's rules, with those fields changed that are given and not None."""
    raise NotImplementedError
