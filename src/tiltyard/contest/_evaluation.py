"""The three evaluators: solo matches, tournament points and ratings.

The records are in `_standings`, `_rules` and `_ratings`. `_local_play` has a `play` for this
machine: `with local_play(config, individuals, workers) as play`. `cli/_contest/rules.py` has
`add_rules_flags(parser)` and `rules_from_flags(config, arguments)`.
"""

from collections.abc import Sequence

from tiltyard.contest._ratings import Rating
from tiltyard.contest._rules import Rules
from tiltyard.contest._standings import Play, Standings


def evaluate(
    count: int, rules: Rules, play: Play, carried: Sequence[Rating] | None = None
) -> Standings:
    """Rank individuals 0 to `count` - 1, calling `play` once for each round that has matches.

    `carried` has a starting rating for each individual, and counts only for the rating evaluator.
    """
    raise NotImplementedError
