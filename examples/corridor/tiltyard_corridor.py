"""A whole world: walk along a corridor to the goal, and jump over its pit.

After `pip install examples/corridor`, every command takes tasks and templates such as this:

    world: corridor
    goal: 6   # a cell; the walker starts in cell 0
    pit: 3    # optional
"""

import json
from collections.abc import Generator, Mapping, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from tiltyard.worlds import (
    Ablation,
    BaseWorld,
    Circle,
    Drawing,
    Family,
    Figure,
    Number,
    Polygon,
    Pose,
    Sim,
    Source,
    StableRandom,
    Switch,
    Task,
    TaskEnv,
    TextView,
    Tool,
    ToolCall,
    Verdict,
    hash_text,
    read_fields,
)

WALK, JUMP = range(2)
MAX_CELL = 99
FIELDS = {"goal": Number(5, 1, MAX_CELL), "pit": Number(None, 1, MAX_CELL)}

Options = Mapping[str, Any]


def make_task(goal: int, pit: int | None, path: Path | None = None) -> Task:
    content, name = {"goal": goal, "pit": pit}, path.stem if path else "corridor"
    task_id = hash_text(json.dumps(content))
    return Task(world="corridor", id=task_id, content=content, name=name, path=path)


def build_pit(values: Mapping[str, Any], rng: StableRandom) -> Task:
    """The pit is in an even cell, so that neither walking nor jumping all the way passes."""
    return make_task(values["goal"], 2 * rng.between(1, (values["goal"] - 1) // 2))


PITS = Family(
    name="corridor:pits",
    skill="timing",
    summary="Jump over a pit, with less and less time to spare.",
    schedule={"goal": [4, 11, 12, 13, 14, 15, 16, 17, 18, 19]},
    build=build_pit,
    needs=("jumping",),
)


def move(task: Task, options: Options, cell: int, action: int) -> int:
    """The one rule, which the environment, the solver and the drawing share."""
    return min(cell + (2 if action == JUMP and options["can_jump"] else 1), task.content["goal"])


def walk(task: Task, options: Options, actions: Sequence[int]) -> list[int]:
    return list(accumulate(actions, partial(move, task, options), initial=0))


class CorridorEnv(TaskEnv):
    """The walker sees whether the next two cells are a pit. Reaching the goal pays 1."""

    world_name = "corridor"

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.action_space = spaces.Discrete(2)
        self.observation_space = spaces.MultiBinary(2)

    def start(self, task: Task, seed: int) -> np.ndarray:
        self.cell = 0
        return self.observe()

    def advance(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self.cell = move(self.task, self.options, self.cell, action)
        has_fallen = self.cell == self.task.content["pit"]
        passed = self.cell == self.task.content["goal"] and not has_fallen
        terminated = passed or has_fallen
        truncated = not terminated and self.steps + 1 >= self.options["max_steps"]
        info: dict[str, Any] = {"passed": passed} if terminated or truncated else {}
        if has_fallen:
            info["ending"] = "fell in the pit"
        return self.observe(), float(passed), terminated, truncated, info

    def observe(self) -> np.ndarray:
        return np.array([self.cell + ahead == self.task.content["pit"] for ahead in (1, 2)], "int8")


class CorridorText(TextView):
    """The same walk for language models, which are told just what the walker sees."""

    max_turns = 20

    def rules(self) -> str:
        steps = self.options["max_steps"]
        return f"Reach the end of a corridor in at most {steps} steps. Never land in a pit."

    def tools(self) -> list[Tool]:
        cells = {"type": "integer", "minimum": 1, "maximum": 9, "default": 1}
        return [
            Tool("walk", "Walk, a cell a step.", {"cells": {**cells, "description": "How far."}}),
            *[Tool("jump", "Cross two cells in one step.")] * self.options["can_jump"],
        ]

    def describe(self, sim: Sim, slot: int) -> str:
        near, far = ("a pit" if is_pit else "floor" for is_pit in sim.observe_slot(slot))
        return f"Ahead is {near}, then {far}."

    def actions(self, sim: Sim, slot: int, call: ToolCall) -> Generator[int, None, str]:
        if call.name == "jump":
            yield JUMP
            return "You jump."
        for _ in range(call.arguments["cells"]):
            yield WALK
        return "You walk."

    def expert(self) -> "Jumper":
        return Jumper(self.options["can_jump"])


class Jumper:
    """An expert, which reads only the text. It jumps unless it would land in the pit."""

    def __init__(self, can_jump: bool) -> None:
        self.can_jump = can_jump

    def act(self, text: str) -> ToolCall:
        return ToolCall("jump" if self.can_jump and "then floor" in text else "walk")


class CorridorWorld(BaseWorld):
    name = "corridor"
    options: ClassVar = {"max_steps": Number(10, 1, 1000), "can_jump": Switch(True)}

    def read(self, source: Source) -> list[Task]:
        return [make_task(**read_fields(source, FIELDS), path=source.path)]

    def write(self, task: Task) -> str:
        return json.dumps({"world": self.name, **task.content})

    def make_env(self, task: Task, options: Options) -> CorridorEnv:
        return CorridorEnv(task, **options)

    def solve(self, task: Task, seed: int, options: Options, budget: int | None = None) -> Verdict:
        return self.solve_from(task, seed, options, (), budget)

    def solve_from(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[int],
        budget: int | None = None,
    ) -> Verdict:
        # A way to each cell that so many more steps can reach.
        ways: dict[int, tuple[int, ...]] = {walk(task, options, actions)[-1]: ()}
        step = partial(move, task, options)
        for _ in range(len(actions), options["max_steps"] + 1):
            ways.pop(task.content["pit"], None)
            if (solution := ways.get(task.content["goal"])) is not None:
                return Verdict(kind="solvable", reason="this way is shortest", solution=solution)
            ways = {step(at, act): (*ways[at], act) for at in ways for act in (WALK, JUMP)}
        return Verdict(kind="impossible", reason="no way reaches the goal in time")

    def draw(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[int] = (),
        verdict: Verdict | None = None,
    ) -> Drawing:
        goal, pit = task.content["goal"], task.content["pit"]
        colours = {goal: "#22aa44", pit: "#222222"}
        floor = [
            Polygon([(x, 0), (x + 1, 0), (x + 1, 1), (x, 1)], colours.get(x, "#eeeeee"))
            for x in range(goal + 1)
        ]
        poses = [Pose(cell + 0.5, 0.5) for cell in walk(task, options, actions)]
        walker = Figure([Circle((0, 0), 0.3, "#2255cc")], poses, is_player=True)
        return Drawing(
            width=goal + 1, height=1, background=floor, figures=[walker], frame_count=len(poses)
        )

    def features(self, task: Task, seed: int) -> dict[str, float]:
        return {"distance": task.content["goal"]}

    def families(self) -> list[Family]:
        return [PITS]

    def text_view(self) -> type[TextView]:
        return CorridorText

    def ablations(self, task: Task, seed: int, options: Options) -> list[Ablation]:
        has_pit = task.content["pit"] is not None  # which its author meant to be jumped over
        grounded = Ablation("jumping", task, {**options, "can_jump": False}, has_pit)
        return [grounded] if options["can_jump"] else []


def walk_right(observation: np.ndarray) -> int:
    """An agent that jumps only when it must, and so is late in a long corridor."""
    return JUMP if observation[0] else WALK
