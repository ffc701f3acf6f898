"""The household's camera, through VirtualHome's client and in the environment.

    python benchmarks/household_camera.py [--scenes DIR]

Rates are per CPU second after compiling: the median, lowest and highest of five runs.
"""

import argparse
import statistics
from collections.abc import Callable
from pathlib import Path
from time import process_time

import gymnasium
import numpy as np

import tiltyard.envs  # noqa: F401
from tiltyard.virtualhome import UnityCommunication
from tiltyard.worlds.household._shipped import TASKS
from tiltyard.worlds.household._terms import CAMERA_MODES

REPEATS, SCENES, STOPS, SLOTS, STEPS = 5, 7, 20, 16, 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).parents[2] / "shared/household/scenes"
    parser.add_argument("--scenes", type=Path, default=default)
    for name, folder in ("our apartments", None), ("VirtualHome's", parser.parse_args().scenes):
        comm = UnityCommunication(scenes=folder)
        for setting, rates in measure_client(comm).items():
            report(f"camera_image, {name}, {setting}", rates)
    for camera in False, True:
        report(f"Household-v0, compact, camera={camera}", measure_env(camera))


def measure_client(comm: UnityCommunication) -> dict[str, np.ndarray]:
    """Take first-person pictures at random stops in each scene. Only the pictures are timed."""
    settings = [*((mode, 128, 128) for mode in CAMERA_MODES), ("normal", 640, 480)]
    seconds, rng = np.zeros((len(settings), REPEATS)), np.random.default_rng(0)
    for scene in range(SCENES):
        comm.reset(scene)
        eyes, nodes = comm.camera_count()[1], comm.environment_graph()[1]["nodes"]
        comm.add_character()
        for node in rng.choice(nodes, STOPS):
            comm.render_script([f"<char0> [find] <{node['class_name']}> ({node['id']})"])
            for row, setting in zip(seconds, settings, strict=True):
                comm.camera_image([eyes], *setting)
                row += [timed(comm.camera_image, [eyes], *setting) for _ in range(REPEATS)]
    names = ("{} at {} x {}".format(*setting) for setting in settings)
    return dict(zip(names, SCENES * STOPS / seconds, strict=True))


def measure_env(camera: bool) -> np.ndarray:
    """Take random legal steps in the shipped tasks."""
    settings = {"task": TASKS, "view": "compact", "camera": camera, "threads": 1}
    envs, rng = (
        gymnasium.make_vec("tiltyard/Household-v0", SLOTS, **settings),
        np.random.default_rng(0),
    )
    envs.reset(seed=0)

    def play() -> None:
        for _ in range(STEPS):
            masks = envs.action_masks()
            envs.step((masks * rng.random(masks.shape)).argmax(axis=1))

    for _ in range(REPEATS):  # until most tasks have been loaded
        play()
    return SLOTS * STEPS / np.array([timed(play) for _ in range(REPEATS)])


def timed(work: Callable[..., object], *arguments: object) -> float:
    start = process_time()
    work(*arguments)
    return process_time() - start


def report(name: str, rates: np.ndarray) -> None:
    print(f"{name}: {statistics.median(rates):,.0f} ({rates.min():,.0f} to {rates.max():,.0f})")


if __name__ == "__main__":
    main()
