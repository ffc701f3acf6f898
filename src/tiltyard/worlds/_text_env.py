"""The environment that language models play, in any world that has a text view."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._endings import default_ending
from tiltyard.core._errors import InputError, plural
from tiltyard.core._options import Switch, whole
from tiltyard.core._registry import load_world
from tiltyard.core._task import PASSED, Action, Ending, Task
from tiltyard.core._text import BadCallError, HasText, TextView, Tool, ToolCall
from tiltyard.core._world import Options, World
from tiltyard.tasks._families import refuse_idle_difficulty
from tiltyard.tasks._pool import TaskPool, TaskSource, allowance_of
from tiltyard.worlds._looping_sim import make_sim
from tiltyard.worlds._tool_calls import Toolbox

# How a language model's episode stops when its world has not ended it.
OUT_OF_TURNS, OUT_OF_TOKENS = Ending("out of turns"), Ending("out of tokens")
GAVE_UP = Ending("gave up")
LEFT_OPEN = OUT_OF_TURNS, OUT_OF_TOKENS, GAVE_UP
PICTURE_PIXELS = 384
LOOK = Tool("look", "Get a picture of what you see now. It takes a turn, but no time.")


def view_class(world: World) -> type[TextView]:
    if not isinstance(world, HasText):
        raise InputError(f"the {world.name} world has no text view, which language models need.")
    return world.text_view()


def text_options(world: World, given: Options) -> Options:
    """Return the options under which a world is played as text."""
    return world.read_options({**view_class(world).env_options, **given})


def all_tools(view: TextView, pictures: bool) -> list[Tool]:
    return [*view.tools(), *[LOOK] * pictures]


class TextEnv:
    """A task as text and tools. Each call expands into the world's ordinary actions.

    Args:
        task: A Task, or any source, from which the seed then draws one. Of a file's n tasks, that
            is number `seed % n`, counted from 0.
        seed: Settles the task's random parts, as in `tiltyard check --seed`.
        world: The task's world, in place of detecting it.
        split: "train" or "test", to draw only those tasks. A family's default is "train".
        difficulty: For families: 1 to 10, or a range such as "3-6".
        max_turns: Calls after which the episode is failed. Each world has its own default.
        pictures: Adds the tool `look`, for models that see.
        **options: The world's.

    Attributes:
        task: The present episode's task.
        seed: The seed of its random parts.
        view: The world's `TextView` of it. `view.expert()` gives an expert, if the world has one.
        tools: The tools, in the format of OpenAI's chat API.
        done: Whether the episode has ended.
        passed: Whether it has been passed.
        reward: 1.0 for a pass, and otherwise 0.0.
        ending: How it ended, or None.
        turns: The calls so far, bad ones included.
        actions: The ordinary actions so far, which replay after `reset(seed=seed)`.
        total_reward: The sum of the world's own rewards.
        attachment: The picture that goes with the last reply, if that was to `look`.
    """

    def __init__(
        self,
        task: TaskSource,
        seed: int = 0,
        *,
        world: str | None = None,
        split: str | None = None,
        difficulty: int | str | Sequence[int] | None = None,
        max_turns: int | None = None,
        pictures: bool = False,
        **options: Any,
    ) -> None:
        self._pool = TaskPool(task, world=world, split=split, difficulty=difficulty)
        if allowance_of(self._pool) is None:
            refuse_idle_difficulty(difficulty, [])
        self._max_turns = None if max_turns is None else whole("max_turns", max_turns, 1)
        self._has_pictures = Switch(False).read("pictures", pictures)
        self._given, self._world = options, ""
        self._seed = whole("seed", seed, 0)
        self.reset()

    def reset(self, seed: int | None = None, *, task: Task | None = None) -> str:
        """Start the episode again, or that of another `seed` or, from now on, another `task`.

        Returns:
            The rules, the aim and the first observation.
        """
        self._seed = self._seed if seed is None else whole("seed", seed, 0)
        self._pool = self._pool if task is None else TaskPool(task)
        self.task: Task = self._pool.task_of(self._seed)
        self.seed = self.task.seed_or(self._seed)
        world = load_world(self.task.world)
        if world.name != self._world:
            self.options = text_options(world, self._given)
            self._sim, self._world = make_sim(world, 1, self.options, self.task), world.name
        self._sim.load(0, self.task, self.seed)
        self.view = view_class(world)(self.task, self.options)
        self.toolbox = Toolbox(all_tools(self.view, self._has_pictures))
        self.max_turns = self._max_turns or self.view.max_turns
        self.turns, self.total_reward = 0, 0.0
        self.actions: list[Action] = []
        self.ending: Ending | None = None
        self.attachment: NDArray[np.uint8] | None = None
        limit = f"You have {plural(self.max_turns, 'turn')}. Call one tool in each."
        return f"{self.view.rules()}\n{limit}\n\n{self.view.describe(self._sim, 0)}"

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The tools, in the format of OpenAI's chat API."""
        return [{"type": "function", "function": _function(tool)} for tool in self.toolbox.tools]

    @property
    def done(self) -> bool:
        """Whether the episode has ended."""
        return self.ending is not None

    @property
    def passed(self) -> bool:
        """Whether the episode has been passed."""
        return self.ending is PASSED

    @property
    def reward(self) -> float:
        """1.0 for a pass, and otherwise 0.0."""
        return float(self.passed)

    def call(self, name: str | None, arguments: Any = None) -> str:
        """Take a turn. A bad call uses it up too, and is told why it was bad.

        Args:
            name: A tool's name, or None for a reply that called none.
            arguments: A mapping, or its JSON text.

        Returns:
            What happened and what the agent now perceives, or how the episode ended.
        """
        self.attachment = None
        if self.done:
            return self._result()
        self.turns += 1
        try:
            if name is None:
                raise BadCallError(f"You called no tool. {self.toolbox.listing()}")
            reply = self._carry_out(self.toolbox.read(name, arguments))
        except BadCallError as error:
            reply = f"Error: {error}"
        if not self.done and self.turns >= self.max_turns:
            self.ending = OUT_OF_TURNS
        return f"{reply}\n{self._result()}".lstrip() if self.done else reply

    def picture(self, pixels: int = PICTURE_PIXELS) -> NDArray[np.uint8] | None:
        """Return what the agent sees, as RGB about `pixels` wide, if its world can draw that."""
        return self.view.picture(self._sim, 0, whole("pixels", pixels, 16, 2048))

    def _carry_out(self, call: ToolCall) -> str:
        if self._has_pictures and call.name == LOOK.name:
            self.attachment = self.picture()
            return "This world has no picture." if self.attachment is None else "You see this."
        actions = self.view.actions(self._sim, 0, call)
        try:
            while not self.done:
                self._step(next(actions))
        except StopIteration as stop:
            return "\n".join(filter(None, [stop.value, self.view.describe(self._sim, 0)]))
        return ""

    def _step(self, action: Action) -> None:
        sim = self._sim
        self.actions.append(sim.plain_action(action))
        steps = sim.step(sim.stack_actions(self.actions[-1:]))
        self.total_reward += steps.reward.item()
        if steps.terminated[0] or steps.truncated[0]:
            failure = default_ending(bool(steps.terminated[0]))
            self.ending = PASSED if steps.passed[0] else sim.ending(0) or failure

    def _result(self) -> str:
        return f"The episode is over. You {'passed' if self.passed else f'failed: {self.ending}'}."


def _function(tool: Tool) -> dict[str, Any]:
    parameters = deepcopy(tool.parameters)
    return {"name": tool.name, "description": tool.description, "parameters": parameters}
