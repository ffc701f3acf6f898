"""What a world promises if it has a text view."""

import json
from collections.abc import Callable
from keyword import iskeyword
from random import Random
from typing import Any

import numpy as np
from jsonschema import Draft202012Validator

from tiltyard.core._errors import folded
from tiltyard.core._text import HasText, Schema, ToolCall
from tiltyard.testing._promises import Case, require
from tiltyard.worlds._text_env import TextEnv, text_options

# The tools and methods that TextEnv, the class for TRL and the MCP server put beside a world's.
RESERVED_NAMES = ("look", "reset", "get_reward", "next_task", "results")
RANDOM_CALLS = 12
PICTURE_PIXELS = 64


def text_tools(case: Case) -> None:
    """Tools are the same for every task, with names of their own and described, valid schemas."""
    if not isinstance(case.world, HasText):
        return
    env = _text_env(case)
    tools = list(env.view.tools())
    env.reset(task=case.other)
    require(tools == list(env.view.tools()), f"the tools are not those of {case.other.name}")
    taken = set(map(folded, RESERVED_NAMES))
    for tool in tools:
        require(folded(tool.name) not in taken, f"the name {tool.name!r} is taken")
        taken.add(folded(tool.name))
        for name in tool.name, *tool.arguments:
            is_plain = name.isidentifier() and not iskeyword(name) and name[0] != "_"
            require(is_plain, f"{name!r} cannot name a public method or its argument")
        require(tool.description, f"{tool.name} has no description")
        Draft202012Validator.check_schema(json.loads(json.dumps(tool.parameters)))
        for name, schema in tool.arguments.items():
            is_described = "type" in schema and schema.get("description")
            require(is_described, f"{name} of {tool.name} lacks a type or a description")


def text_episodes(case: Case) -> None:
    """The same calls give the same texts, and actions that replay to the same end."""
    world = case.world
    if not isinstance(world, HasText):
        return
    usual, own = world.read_options({}), text_options(world, {})
    keys = {world.instance_key(case.task, case.seed, options) for options in (usual, own)}
    require(len(keys) == 1, "`env_options` change the `instance_key`")
    env, rng = _text_env(case), Random(case.seed)
    picture = env.picture(PICTURE_PIXELS)
    is_rgb = isinstance(picture, np.ndarray) and picture.dtype == np.uint8
    require(picture is None or (is_rgb and picture.shape[2:] == (3,)), "the picture is not RGB")

    def random_call(text: str) -> ToolCall:
        tool = rng.choice(env.view.tools())
        return ToolCall(tool.name, _random_value(tool.parameters, rng))

    text = env.reset()
    if expert := env.view.expert():
        _check_episode(case, env, text, expert.act, env.max_turns)
    _check_episode(case, env, env.reset(), random_call, RANDOM_CALLS)


def _text_env(case: Case) -> TextEnv:
    return TextEnv(case.task, case.seed, **case.options)


def _check_episode(
    case: Case, env: TextEnv, first: str, act: Callable[[str], ToolCall], turns: int
) -> None:
    texts, calls = [first], list[ToolCall]()
    while not env.done and len(calls) < turns:
        calls.append(act(texts[-1]))
        texts.append(env.call(*calls[-1]))
    with case.make_env() as plain:
        replay = case.play(plain, json.loads(json.dumps(env.actions)), env.seed)
    is_alike = replay.passed == env.passed and len(replay.actions) == len(env.actions)
    require(is_alike, f"the actions of {len(calls)} calls replay to another end")
    require(not env.passed or case.verdict.kind != "impossible", "calls pass what is `impossible`")
    again = [env.reset(), *(env.call(*call) for call in calls)]
    require(again == texts, "the same calls give other texts")


def _random_value(schema: Schema, rng: Random) -> Any:
    """Return a value that fits a simple schema. One that does not is just a bad call."""
    if "enum" in schema:
        return rng.choice(schema["enum"])
    lowest = schema.get("minimum", 0)
    highest = schema.get("maximum", lowest + 9)
    match schema.get("type"):
        case "object":
            parts = schema.get("properties", {})
            return {name: _random_value(part, rng) for name, part in parts.items()}
        case "array":
            size = max(schema.get("minItems", 1), 1)
            return [_random_value(schema.get("items", {}), rng) for _ in range(size)]
        case "integer":
            return round(rng.uniform(lowest, highest))
        case "number":
            return rng.uniform(lowest, highest)
        case "boolean":
            return rng.random() < 0.5
    return rng.choice(("", "1", "something"))


TEXT_PROMISES = (text_tools, text_episodes)
