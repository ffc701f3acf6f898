"""Short ways to write and play arenas in tests."""

import json
from pathlib import Path

import gymnasium

import tiltyard.envs  # noqa: F401
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source

WORLD = load_world("arena")
IDLE, RIGHT, LEFT, FORWARD, BACK = 0, 1, 2, 3, 6


def vector(x, y, z):
    return f"!Vector3 {{x: {x}, y: {y}, z: {z}}}"


def item(name, at=None, size=None, turn=0, **more):
    """`at` is (x, z) or (x, y, z), and `size` a number or (x, y, z). More values are YAML."""
    fields = {"name": name}
    if at:
        fields["positions"] = f"[{vector(*(at if len(at) == 3 else (at[0], 0, at[1])))}]"
    if size is not None:
        fields["sizes"] = f"[{vector(*(size if isinstance(size, tuple) else (size,) * 3))}]"
    if turn is not None:
        fields["rotations"] = f"[{turn}]"
    fields |= {key: v if isinstance(v, str) else json.dumps(v) for key, v in more.items()}
    return "!Item {" + ", ".join(f"{key}: {value}" for key, value in fields.items()) + "}"


AGENT = item("Agent", (20, 5))
GOAL = item("GoodGoal", (20, 30), 1)


def arena(*items, t=250, mark=0, **more):
    """The first item is on line 7 of a config with one arena."""
    head = {"timeLimit": t, "passMark": mark, "items": "".join(f"\n    - {i}" for i in items)}
    return "!Arena" + "".join(f"\n    {key}: {value}" for key, value in (head | more).items())


def config(*arenas, head=""):
    return f"!ArenaConfig\n{head}arenas:" + "".join(f"\n  {n}: {a}" for n, a in enumerate(arenas))


def read(text, name="a.yaml"):
    return WORLD.read(Source(text, Path(name)))


def task(*items, **settings):
    return read(config(arena(*items, **settings)))[0]


def chain(first, second, door=0, t=250, **last):
    """Two merged arenas, each a list of items. `door` is the first one's pass mark."""
    arenas = arena(*first, t=t, mark=door, mergeNextArena="true"), arena(*second, **last)
    return read(config(*arenas))[0]


def ring(name, half, height=3, gap=0, centre=(20, 30), thickness=1):
    """Four sides round a square, with a gap in the middle of the near one."""
    (x, z), length = centre, 2 * half + thickness
    piece = (length - gap) / 2
    return [
        item(name, (x - half, z), (thickness, height, 2 * half - thickness)),
        item(name, (x + half, z), (thickness, height, 2 * half - thickness)),
        item(name, (x, z + half), (length, height, thickness)),
        *(
            item(name, (x + side * (piece + gap) / 2, z - half), (piece, height, thickness))
            for side in (-1, 1)
        ),
    ]


class Play:
    """An episode in the registered environment."""

    def __init__(self, played, seed=0, **options):
        self.env = gymnasium.make("tiltyard/Arena-v0", task=played, **options).unwrapped
        self.seen, self.info = self.env.reset(seed=seed)
        self.reward, self.steps, self.zones = 0.0, 0, []
        self.terminated = self.truncated = False

    def do(self, *actions):
        for action in actions:
            if self.is_over:
                break
            self.seen, reward, self.terminated, self.truncated, self.info = self.env.step(action)
            self.reward, self.steps = self.reward + reward, self.steps + 1
            self.zones += self.info.get("zones", [])
        return self

    def hold(self, action, steps=100_000):
        return self.do(*[action] * steps)

    @property
    def is_over(self):
        return self.terminated or self.truncated

    @property
    def position(self):
        return tuple(self.seen["position"].tolist())

    @property
    def sim(self):
        return self.env.sim.batch.slot_tables()

    @property
    def others(self):
        """The balls, then the blocks, that are present."""
        return self.sim.bodies[1:][self.sim.bodies["is_present"][1:]]


def solve(played, seed=0, budget=None, **options):
    return WORLD.solve(played, seed, WORLD.read_options(options), budget)


def lint(played, seed=0):
    return [(p.line, p.message) for p in WORLD.lint(played, seed, WORLD.read_options({}))]
