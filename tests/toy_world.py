"""A world as a user's package would add it: walk along a corridor to the goal.

    world: corridor
    length: 6     # cells; the walker starts in cell 0
    goal: 4       # a cell, or `random`
    wall: 2       # optional: a cell that cannot be entered

A `flaw` makes the world misbehave: `unsound` (the prover says impossible), `unplayable`,
`broken` (the prover raises) or `slow` (each reset takes a second, as compiling would).
"""

import time
from typing import NamedTuple

import gymnasium
import numpy as np

from tiltyard.core._drawing import Circle, Drawing, Figure, Polygon, Pose
from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._identity import content_id
from tiltyard.core._task import Task, Verdict
from tiltyard.core._yaml import Mapping

STAY, RIGHT, LEFT = range(3)
DEFAULT_OPTIONS = {"max_steps": 12, "compass": 0}
ENTRY_POINTS = """
[tiltyard.worlds]
corridor = toy_world:CorridorWorld

[tiltyard.agents]
corridor.walker = toy_world:Walker
"""


def install(folder):
    """Write the metadata that pip would. With `folder` on `sys.path`, the world is found."""
    metadata = folder / "toy_world-1.0.dist-info"
    metadata.mkdir(parents=True, exist_ok=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: toy-world\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(ENTRY_POINTS)


class Corridor(NamedTuple):
    values: dict
    lines: dict

    def goal(self, seed):
        if self.values["goal"] == "random":
            return int(np.random.default_rng(seed).integers(1, self.values["length"]))
        return self.values["goal"]

    def move(self, cell, action):
        target = cell + (0, 1, -1)[action]
        is_open = 0 <= target < self.values["length"] and target != self.values.get("wall")
        return target if is_open else cell


class CorridorEnv(gymnasium.Env):
    def __init__(self, task, options):
        self.task, self.options = task, options
        self.keys = ["cell", "view"] + ["compass"] * options["compass"]
        shapes = {"cell": (1,), "view": (8, 8), "compass": (2,)}
        self.action_space = gymnasium.spaces.Discrete(3)
        self.observation_space = gymnasium.spaces.Dict(
            {key: gymnasium.spaces.Box(-100, 100, shapes[key]) for key in self.keys}
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.task = (options or {}).get("task", self.task)
        flaw = self.task.content.values.get("flaw")
        if flaw == "unplayable":
            raise InputError(Problem("trapdoors are not simulated.", self.task.path, 1))
        if flaw == "slow":
            time.sleep(1)
        self.cell, self.steps, self.goal = 0, 0, self.task.content.goal(seed)
        return self.observe(), {"labels": dict(self.task.labels)}

    def step(self, action):
        self.cell = self.task.content.move(self.cell, action)
        self.steps += 1
        passed = self.cell == self.goal
        is_late = not passed and self.steps >= self.options["max_steps"]
        info = {"passed": passed} if passed or is_late else {}
        return self.observe(), 1.0 if passed else -0.125, passed, is_late, info

    def observe(self):
        seen = {"cell": [self.cell], "view": np.zeros((8, 8)), "compass": [self.goal, self.steps]}
        return {key: np.array(seen[key], np.float32) for key in self.keys}


class CorridorWorld:
    name = "corridor"
    version = 1
    suffixes = (".yaml", ".yml")

    def recognises(self, source):
        return isinstance(source.yaml, Mapping) and source.yaml.get("length") is not None

    def read(self, source):
        pairs = source.yaml.pairs if isinstance(source.yaml, Mapping) else []
        values = {key.text: getattr(node, "value", None) for key, node in pairs}
        lines = {key.text: key.line for key, _ in pairs}
        if not isinstance(values.get("length"), int) or "goal" not in values:
            raise InputError(Problem("give a length and a goal.", source.path, 1))
        task_id, content = content_id(source.yaml), Corridor(values, lines)
        name, path = source.path.stem, source.path
        return [Task(world=self.name, id=task_id, content=content, name=name, path=path)]

    def write(self, task):
        return "".join(f"{key}: {value}\n" for key, value in task.content.values.items())

    def read_options(self, given):
        for key in given.keys() - DEFAULT_OPTIONS.keys():
            raise InputError(f"no option is named {key!r}. {suggest(key, DEFAULT_OPTIONS)}")
        return DEFAULT_OPTIONS | {key: int(value) for key, value in given.items()}

    def instance_key(self, task, seed, options):
        if task.content.values.get("flaw") == "unplayable":
            raise InputError("trapdoors are not simulated.")
        return f"{task.id}-{task.content.goal(seed)}-{options['max_steps']}"

    def lint(self, task, seed, options):
        if task.content.goal(seed) < task.content.values["length"]:
            return []
        return [Problem("the goal is past the end.", task.path, task.content.lines["goal"])]

    def make_env(self, task, options):
        return CorridorEnv(task, options)

    def solve(self, task, seed, options, budget=None):
        values, goal = task.content.values, task.content.goal(seed)
        if values.get("flaw") == "broken":
            raise ZeroDivisionError("the prover tripped")
        if budget is not None and budget < goal:
            return Verdict(kind="unknown", reason="The budget ran out.")
        is_cut_off = goal >= values["length"] or values.get("wall", goal + 1) <= goal
        if is_cut_off or goal > options["max_steps"] or values.get("flaw") == "unsound":
            return Verdict(kind="impossible", reason="The goal is out of reach.")
        spare = {"steps": options["max_steps"] - goal}
        return Verdict(kind="solvable", reason="Walk right.", solution=(RIGHT,) * goal, spare=spare)

    def draw(self, task, seed, options, actions=(), verdict=None):
        length, cells = task.content.values["length"], [0]
        for action in actions:
            cells.append(task.content.move(cells[-1], action))
        floor = Polygon([(0, 0), (length, 0), (length, 1), (0, 1)], fill="#eeeeee")
        goal = Circle((task.content.goal(seed) + 0.5, 0.5), 0.4, fill="#22aa44")
        walker = Figure(
            shapes=[Circle((0, 0), 0.3, fill="#2255cc")],
            poses=[Pose(cell + 0.5, 0.5) for cell in cells],
            trail="#2255cc",
            is_player=True,
        )
        return Drawing(
            width=length,
            height=1,
            background=[floor, goal],
            figures=[walker],
            trail_width=0.1,
            frame_count=len(cells),
        )

    def features(self, task, seed):
        return {"distance": float(task.content.goal(seed))}


class Walker:
    def __init__(self, observation_space, action_space):
        pass

    def reset(self, seed):
        pass

    def act(self, observation):
        return RIGHT
