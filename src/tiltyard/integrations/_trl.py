"""A source as an environment of TRL's GRPO trainer, which reads its tools from its methods."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar, Literal

from PIL import Image

from tiltyard.core._identity import derive_seed
from tiltyard.core._options import whole
from tiltyard.core._task import Task
from tiltyard.core._text import Schema, Tool
from tiltyard.tasks._pool import TaskPool, TaskSource
from tiltyard.worlds._text_env import TextEnv

Reply = str | list[dict[str, Any]]  # text, or content blocks with a picture

_TYPES = {"integer": int, "number": float, "boolean": bool, "string": str, "object": dict}
_LIMITS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "below {}",
    "minItems": "at least {} long",
    "maxItems": "at most {} long",
    "default": "by default {!r}",
}


def grpo_environment(
    task: TaskSource,
    seed: int = 0,
    *,
    world: str | None = None,
    split: str | None = None,
    difficulty: int | str | Sequence[int] | None = None,
    max_turns: int | None = None,
    pictures: bool = False,
    **options: Any,
) -> type[Any]:
    """Make the class that TRL's `GRPOTrainer` takes as its `environment_factory`.

    Args:
        task: A Task or any source, all of one world.
        seed: For the tasks of rows that have no `seed` of their own.
        world, split, difficulty, max_turns, pictures, **options: As for `TextEnv`.

    Returns:
        A class with `reset(**row)`, `get_reward()` and a method for each of the world's tools. An
        instance's `env` is its `TextEnv`.

    Raises:
        InputError: For a bad source or option.
    """
    settings = {"max_turns": max_turns, "pictures": pictures, **options}
    first = TextEnv(task, seed, world=world, split=split, difficulty=difficulty, **settings)
    pool = TaskPool(task, world=first.task.world, split=split, difficulty=difficulty)
    members = {
        "_make_env": staticmethod(lambda: TextEnv(first.task, **settings)),
        "_task_of": staticmethod(lru_cache(1)(pool.task_of)),  # a prompt's generations are adjacent
        "_seed": whole("seed", seed, 0),
        **{tool.name: _as_method(tool) for tool in first.toolbox.tools},
    }
    return type(f"{first.task.world.title()}Environment", (GrpoEnvironment,), members)


class GrpoEnvironment:
    """One generation's episode. TRL takes every other public method for a tool."""

    _make_env: Callable[[], TextEnv]
    _task_of: Callable[[int], Task]
    _seed: ClassVar[int]
    _batches: ClassVar[int] = 0  # that have begun, of rows without a seed

    def __init__(self) -> None:
        self.env = self._make_env()
        self._batch: int | None = None

    def reset(self, seed: int | None = None, **row: Any) -> str:
        """Start the episode of a dataset's `row`, which its `seed` settles if it has one.

        Returns:
            The rules, the aim and the first observation, which TRL appends to the prompt.
        """
        seed = self._seed_in_batch(row) if seed is None else whole("seed", seed, 0)
        return self.env.reset(seed, task=self._task_of(seed))

    def get_reward(self) -> float:
        """Return 1.0 for a pass, and otherwise 0.0."""
        return self.env.reward

    def _seed_in_batch(self, row: Mapping[str, Any]) -> int:
        """Return a seed that equal rows share until the next batch.

        GRPO compares a prompt's generations, so they need one task. TRL resets each instance once
        in a batch, so an instance's second reset shows that the next has begun.
        """
        kind = type(self)
        kind._batches += self._batch == kind._batches
        self._batch = kind._batches
        return derive_seed(self._seed, self._batch, str(row.get("prompt")))


def _as_method(tool: Tool) -> Callable[..., Reply]:
    """Return a method whose signature and docstring say what the tool's schema does."""

    def method(self: GrpoEnvironment, /, *values: Any, **named: Any) -> Reply:
        # Python does not check the arguments, so that a bad call is answered as anywhere else.
        if len(values) > len(names):
            raise TypeError(f"{tool.name}() takes at most {len(names)} arguments")
        text = self.env.call(tool.name, dict(zip(names, values, strict=False)) | named)
        if self.env.attachment is None:
            return text
        image = Image.fromarray(self.env.attachment)
        return [{"type": "image", "image": image}, {"type": "text", "text": text}]

    names = sorted(tool.arguments, key=lambda name: "default" in tool.arguments[name])
    hints = {name: _type_hint(tool.arguments[name]) for name in names}
    kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    parameters = [inspect.Parameter("self", kind)]
    lines = [tool.description, *["", "Args:"] * bool(names)]
    for name in names:
        schema = tool.arguments[name]
        default = schema.get("default", empty)
        parameters.append(inspect.Parameter(name, kind, default=default, annotation=hints[name]))
        lines.append(f"    {name}: {_in_words(schema)}")
    method.__name__ = method.__qualname__ = tool.name
    method.__doc__, method.__annotations__ = "\n".join(lines), hints
    method.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return method


def _type_hint(schema: Schema) -> Any:
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if schema.get("type") == "array":
        return list[_type_hint(schema.get("items", {}))]  # type: ignore[misc]
    return _TYPES.get(str(schema.get("type")), Any)


def _in_words(schema: Schema) -> str:
    """Return an argument's description, with all that its type hint cannot hold."""
    facts = "; ".join(_facts(schema))
    return " ".join(f"{schema.get('description', '')} {facts and f'({facts})'}".split())


def _facts(schema: Schema) -> list[str]:
    facts = [words.format(schema[key]) for key, words in _LIMITS.items() if key in schema]
    if "items" in schema and (each := _facts(schema["items"])):
        facts.append(f"each {', '.join(each)}")
    if fields := [_field(name, field) for name, field in schema.get("properties", {}).items()]:
        facts.append(f"{{{'; '.join(fields)}}}")
    return facts


def _field(name: str, schema: Schema) -> str:
    kind = " or ".join(map(str, schema.get("enum") or [schema.get("type", "any")]))
    parts = [schema.get("description", "").rstrip("."), kind, *_facts(schema)]
    return f"{name}: {', '.join(filter(None, parts))}"
