"""Writing a template's or a family's tasks as a suite, for `gen`, `sample` and their bulk forms.

Worlds and the store are imported only for the filters that need them, so that `procgen` is quick.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tiltyard.core._errors import InputError
from tiltyard.runtime._progress import progress_bar
from tiltyard.tasks._templates.folder import refuse_to_replace
from tiltyard.tasks._templates.select import Filters, first, sample
from tiltyard.tasks._templates.suite import write_suite, write_tasks
from tiltyard.tasks._templates.syntax import template_error
from tiltyard.tasks._templates.template import Template, Variation


@dataclass(kw_only=True)
class SuiteWriter:
    """The fields are the commands' flags. Without an `amount`, variations are taken in order."""

    output: Path
    seed: int
    amount: int | None
    balanced: bool = False
    head: int | None = None
    max: int = sys.maxsize
    unique: bool
    split: str | None
    exclude: Sequence[Path]
    only_solvable: bool
    env: dict[str, str]
    budget: int | None
    world: str | None
    copy_template: bool
    note: Callable[[str], object]

    def __post_init__(self) -> None:
        self._excluded = set[str]()
        if self.exclude:
            from tiltyard.evaluation._filters import held_ids
            from tiltyard.tasks._sources import as_world

            for path in self.exclude:
                refuse_to_replace(path, self.output, "the tasks to exclude")
            self._excluded = held_ids(self.exclude, as_world(self.world), self.seed)

    def write_file(self, path: Path, folder: Path) -> str:
        """Write the suite of a template's file, and return its line in a bulk command's log."""
        template = Template.read(path, seed=self.seed)
        written = self.write(template, folder)
        verb = "Generated" if self.amount is None else "Sampled"
        return f"Success. {verb} {written} from {template.count} possible variations."

    def write(self, template: Template, folder: Path) -> int:
        """Write one suite through the filters, and return its size."""
        filters, narrow, keep, held = Filters(unique=self.unique), None, None, self._excluded
        if self.split or self.exclude:
            from tiltyard.evaluation._filters import TaskFilter
            from tiltyard.tasks._sources import as_world

            narrow = TaskFilter(world=as_world(self.world), split=self.split, held=held)
            reasons = {"excluded": held, f"outside the {self.split} split": self.split}
            why = " or ".join(text for text, applies in reasons.items() if applies)
            filters = replace(filters, narrow=narrow, narrow_reason=why, excluded_count=len(held))
        if self.only_solvable:
            from tiltyard.evaluation._filters import SolvableFilter

            keep = SolvableFilter(world=self.world, env=self.env, budget=self.budget)
        try:
            variations, total = self._select(template, replace(filters, keep=keep))
            shown = _with_progress(variations, total, template.path.name)
            return write_suite(template, shown, folder, copy_template=self.copy_template)
        finally:
            if narrow and self.exclude:
                self.note(f"{template.path}: {narrow.describe()}")
            if keep and keep.verdicts:
                self.note(f"{template.path}: {keep.describe()}")

    def write_family(self, source: Path, difficulty: str | None) -> int:
        """Write a family's tasks, which all differ and are solvable, and return their number."""
        from tiltyard.core._registry import load_world
        from tiltyard.tasks._families import named_families, read_difficulty, sample_families
        from tiltyard.tasks._sources import as_world

        families = named_families(source, as_world(self.world))
        size = self.head if self.amount is None else self.amount
        if size is None:
            raise InputError(f"{source} is endless. Draw some: tiltyard sample {source} 100")
        if self.env:
            raise InputError("a family's tasks are solvable under the default options. Drop --env.")
        levels, split = read_difficulty(difficulty), self.split or "test"
        tasks = sample_families(families, levels, size, self.seed, split, self._excluded)
        return write_tasks(tasks, load_world(families[0].world), self.output)

    def _select(self, template: Template, filters: Filters) -> tuple[Iterator[Variation], int]:
        if self.amount is not None:
            return sample(template, self.amount, filters, balanced=self.balanced), self.amount
        if self.head is None and template.count > self.max:
            cause = f"{template.count} variations are over the limit of {self.max}."
            fix = "Raise it with --max, write the first few with --head, or use `sample`."
            raise template_error("TooLarge", f"{cause} {fix}", template.path)
        wanted = template.count if self.head is None else min(template.count, self.head)
        if (amount := min(wanted, self.max)) < wanted:
            self.note(f"{template.path}: --max limits --head to {amount}.")
        return first(template, amount, filters), amount


def _with_progress(variations: Iterable[Variation], total: int, name: str) -> Iterator[Variation]:
    if not sys.stderr.isatty():  # then Rich need not be imported
        yield from variations
        return
    with progress_bar(name, total) as advance:
        for variation in variations:
            yield variation
            advance(1)
