"""A world as a language model meets it: rules, observations in words, and tools."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._sim import Sim
from tiltyard.core._task import Action, Task
from tiltyard.core._world import Options

Schema: TypeAlias = Mapping[str, Any]
Actions: TypeAlias = Generator[Action, None, str | None]


class Tool(NamedTuple):
    """Something that a model can do.

    Attributes:
        name: A Python identifier.
        description: What it does, in a sentence or two.
        arguments: A JSON Schema for each argument. One without a `default` is required.
    """

    name: str
    description: str
    arguments: Mapping[str, Schema] = {}

    @property
    def parameters(self) -> dict[str, Any]:
        """The JSON Schema of all its arguments together."""
        return {
            "type": "object",
            "properties": dict(self.arguments),
            "required": [name for name, each in self.arguments.items() if "default" not in each],
            "additionalProperties": False,
        }


class ToolCall(NamedTuple):
    """A use of a tool.

    Attributes:
        name: The tool's.
        arguments: JSON data. Those that a `TextView` gets fit the schema, and have their defaults.
    """

    name: str
    arguments: Mapping[str, Any] = {}


class BadCallError(ValueError):
    """A call cannot be carried out. The message tells the model why, and what it could do."""


class Expert(Protocol):
    """Plays one episode through a `TextView`, from what the text tells it."""

    def act(self, text: str) -> ToolCall:
        """Return the next call, given the `text` of `reset` or of the reply to the last call."""


class TextView(ABC):
    """One episode in words. It may remember what it has said, so as not to repeat it.

    Args:
        task: The episode's task.
        options: The world's.

    Attributes:
        max_turns: Calls after which the episode is failed, unless the user sets another limit.
        env_options: Defaults of the world's options, such as those that spare unused sensors.
    """

    max_turns = 100
    env_options: ClassVar[Options] = {}

    def __init__(self, task: Task, options: Options) -> None:
        self.task, self.options = task, options

    @abstractmethod
    def rules(self) -> str:
        """Return the world's rules and the task's aim, briefly."""

    @abstractmethod
    def tools(self) -> Sequence[Tool]:
        """Return the tools, which may depend on the options but not on the task."""

    @abstractmethod
    def describe(self, sim: Sim, slot: int) -> str:
        """Return what the agent in this `slot` of the `sim` perceives now, and no more."""

    @abstractmethod
    def actions(self, sim: Sim, slot: int, call: ToolCall) -> Actions:
        """Yield the ordinary actions of a `call`, each of which the `sim`'s `slot` takes in turn.

        It may return a sentence on what happened, or raise a `BadCallError`. It is not resumed
        once the episode has ended.
        """

    def picture(self, sim: Sim, slot: int, pixels: int) -> NDArray[np.uint8] | None:
        """Return what the agent in this `slot` of the `sim` sees, about `pixels` wide, as RGB."""
        return sim.view(slot, pixels)

    def expert(self) -> Expert | None:
        """Return a new expert for this episode, in a world that has one."""
        return None


@runtime_checkable
class HasText(Protocol):
    """A world that language models can play."""

    def text_view(self) -> type[TextView]:
        """Return the class of its episodes' views."""
