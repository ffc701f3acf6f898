"""The filter behind `--split` and `--exclude` of the commands that write suites."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from tiltyard.core._errors import InputError
from tiltyard.core._identity import content_id
from tiltyard.core._registry import STRUCTURED_SUFFIXES, load_world
from tiltyard.core._task import Task
from tiltyard.core._world import Packable, World
from tiltyard.evaluation._held import world_of
from tiltyard.tasks._sources import variation_tasks
from tiltyard.tasks._split import in_split, is_in_split
from tiltyard.tasks._templates.template import Variation


@dataclass(kw_only=True)
class TaskFilter:
    """Judges variations by the ids of their tasks, and counts those that it excludes."""

    world: World | None
    split: str | None
    held: Collection[str]
    _is_excluded: dict[str, bool] = field(default_factory=dict)  # by the variation's id

    def __call__(self, variation: Variation) -> Variation | None:
        """Return what the split leaves of a variation, unless a task of that is held."""
        tasks = self._tasks(variation)
        wanted = in_split(tasks, self.split)
        if 0 < len(wanted) < len(tasks):
            variation = _cut_down(variation, wanted)
            tasks = self._tasks(variation)
        ids = [task.id for task in tasks] or [variation.id]
        if not all(is_in_split(each, self.split) for each in ids):
            return None
        if len(ids) == 1:
            variation = replace(variation, id=ids[0])  # so that `--unique` also goes by meaning
        self._is_excluded[variation.id] = any(each in self.held for each in ids)
        return None if self._is_excluded[variation.id] else variation

    def describe(self) -> str:
        excluded, seen = sum(self._is_excluded.values()), len(self._is_excluded)
        held = f"{len(self.held):,} different task{'s' * (len(self.held) != 1)}"
        return f"excluded {excluded:,} of {seen:,} different variations. --exclude names {held}."

    def _tasks(self, variation: Variation) -> list[Task]:
        """Return none for YAML that is no task, which then goes by its content."""
        world = self.world or world_of(variation.source())
        try:
            return variation_tasks(variation, "", world=world) if world else []
        except InputError:
            if self.split:
                raise  # once mended, it might fall on the other side
            return []


def _cut_down(variation: Variation, tasks: list[Task]) -> Variation:
    """Rewrite a variation with only these of its tasks, or the first if a file holds only one."""
    world = load_world(tasks[0].world)
    if isinstance(world, Packable):
        text = world.pack(tasks).text
    elif world.suffixes[0] in STRUCTURED_SUFFIXES:
        text = world.write(tasks[0])
    else:
        return variation
    rewritten = replace(variation, text=text, is_rewritten=True)
    return replace(rewritten, id=content_id(rewritten.source().yaml))
