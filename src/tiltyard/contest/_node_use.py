"""How often the nodes of an individual run, measured by playing it."""

from collections.abc import Sequence

from tiltyard.contest._controllers.individual import Individual
from tiltyard.contest._games.config import Config
from tiltyard.contest._match import Fixture, play_match
from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed


def count_ticks(
    config: Config, individual: Individual, opponents: Sequence[Individual], seeds: int
) -> tuple[list[list[int]], int]:
    """Return the ticks of each controller's nodes, and the number of matches that they sum.

    The individual fills the first team. It meets each opponent, or else itself, on each seed and
    in each of the configuration's environments. The first seed is the configuration's.
    """
    starts = [config.initial_seed]
    starts += (derive_seed(config.initial_seed, index) % 2**31 for index in range(1, seeds))
    counts = []
    for environment in config.environments:
        lineup = config.lineup(environment)
        rivals = opponents if opponents and lineup.teams > 1 else [individual]
        for rival in rivals:
            teams = tuple(
                (m,) * lineup.team_size for m in [individual] + [rival] * (lineup.teams - 1)
            )
            for seed in starts:
                scores = play_match(config, Fixture(environment, teams, seed)).scores
                for team, team_scores in zip(teams, scores, strict=True):
                    for score in team_scores:
                        if score.error:
                            raise InputError(f"{team[0].name} forfeited with {score.error}")
                counts.append(scores[0][0].node_counts)
    totals = [list(map(sum, zip(*rows, strict=True))) for rows in zip(*counts, strict=True)]
    return totals, len(counts)
