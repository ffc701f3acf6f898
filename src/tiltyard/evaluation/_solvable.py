"""The filter behind `--only-solvable`."""

from collections import Counter
from dataclasses import dataclass, field

from tiltyard.agents._faults import WorldError, blaming_the_world
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._identity import derive_seed
from tiltyard.core._registry import load_world
from tiltyard.core._task import VerdictKind
from tiltyard.core._world import Options
from tiltyard.tasks._seeds import has_random_parts
from tiltyard.tasks._sources import variation_tasks
from tiltyard.tasks._templates.template import Variation


@dataclass(kw_only=True)
class SolvableFilter:
    """Approves a variation if each of its tasks is proved solvable, and counts the verdicts.

    One with random parts gets the seed of its proof. That is another at each draw, so that a
    suite has as many layouts as files.
    """

    world: str | None
    env: Options
    budget: int | None
    verdicts: Counter[VerdictKind] = field(default_factory=Counter)
    _draws: Counter[str] = field(default_factory=Counter)

    def __call__(self, variation: Variation) -> bool:
        verdict = self._judge(variation)
        self.verdicts[verdict] += 1
        return verdict == "solvable"

    def describe(self) -> str:
        counts = self.verdicts
        hint = " A larger --budget may decide more." if counts["unknown"] else ""
        return (
            f"of {counts.total():,} different variations judged, dropped "
            f"{counts['impossible']:,} as impossible and {counts['unknown']:,} as unknown.{hint}"
        )

    def _judge(self, variation: Variation) -> VerdictKind:
        worst: VerdictKind = "solvable"
        seed = derive_seed(variation.template.seed, variation.id, self._draws[variation.id])
        self._draws[variation.id] += 1
        for task in variation_tasks(variation, f"variation {variation.index}", world=self.world):
            world = load_world(task.world)
            options = world.read_options(self.env)
            try:
                with blaming_the_world(task):
                    if has_random_parts(task, options):
                        variation.seed = seed
                    kind = world.solve(task, seed, options, self.budget).kind
            except InputError:
                kind = "unknown"  # its world cannot play it
            except WorldError as fault:
                raise InputError(Problem(str(fault), variation.template.path)) from None
            if kind == "impossible":
                return kind
            if kind == "unknown":
                worst = kind
        return worst
