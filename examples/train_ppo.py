"""Train PPO on variations of a template, then score it on variations that it has not seen."""

import argparse
import subprocess
import sys
from pathlib import Path

import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

from tiltyard.envs import make_sb3_vec

TEMPLATE = Path(__file__).with_name("find_food.yaml")
SENSORS = {"useRayCasts": True, "raysPerSide": 7, "rayMaxDegrees": 70}
RAYS = 2 * SENSORS["raysPerSide"] + 1
KINDS = 17  # of things that a ray tells apart

# Saved beside the model, so that `tiltyard run` can play it on any tasks.
AGENT_FILE = f"""from pathlib import Path

from stable_baselines3 import PPO

model = PPO.load(Path(__file__).with_name("model.zip"), device="cpu")
model.env_options = {SENSORS}
"""


class Senses(BaseFeaturesExtractor):
    """Rays and velocity as numbers near 1. Without its position, the agent has to look."""

    def __init__(self, observation_space: spaces.Dict) -> None:
        super().__init__(observation_space, features_dim=RAYS * KINDS + 3)

    def forward(self, observation: dict[str, torch.Tensor]) -> torch.Tensor:
        rays = observation["rays"].unflatten(1, (RAYS, -1))
        kind, distance = rays[..., :KINDS], 200 * rays[..., -1:]
        nearness = 2 / (1 + distance / 10)
        return torch.cat([(kind * nearness).flatten(1), observation["velocity"] / 10], dim=1)


def train(suite: Path, steps: int, seed: int) -> PPO:
    torch.set_num_threads(1)  # more only slow so small a network down
    arenas = VecMonitor(make_sb3_vec("tiltyard/Arena-v0", 128, task=suite, **SENSORS))
    model = PPO(
        "MultiInputPolicy",
        # A step costs only 0.0024. Unscaled, that is lost in the new critic's noise.
        VecNormalize(arenas, norm_obs=False),
        policy_kwargs={"features_extractor_class": Senses},
        learning_rate=lambda remaining: 1e-3 * remaining,
        n_steps=64,
        batch_size=1024,
        n_epochs=3,
        ent_coef=0.02,
        seed=seed,
        device="cpu",
        verbose=1,
    )
    return model.learn(steps, log_interval=20)


def tiltyard(*words: object) -> None:
    print("$ tiltyard", *words, flush=True)
    if status := subprocess.call([sys.executable, "-m", "tiltyard", *map(str, words)]):
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default="tiltyard-ppo", help="a new folder")
    parser.add_argument("--steps", type=int, default=1_000_000, help="of training (%(default)s)")
    parser.add_argument("--train-tasks", type=int, default=2000, help="(%(default)s)")
    parser.add_argument("--test-tasks", type=int, default=200, help="(%(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="of training (%(default)s)")
    given = parser.parse_args()
    folder = given.output
    if folder.exists():
        sys.exit(f"{folder} is there already. Name a new folder with -o.")

    seen, unseen = folder / "train", folder / "test"
    tiltyard("sample", TEMPLATE, given.train_tasks, "--unique", "--split", "train", "-o", seen)
    tiltyard("sample", TEMPLATE, given.test_tasks, "--unique", "--split", "test", "-o", unseen)

    train(seen, given.steps, given.seed).save(folder / "model.zip")
    (folder / "agent.py").write_text(AGENT_FILE)

    ppo = f"ppo={folder / 'agent.py'}:model"
    agents = ["--agent", ppo, "--agent", "random", "--agent", "heuristic"]
    tiltyard("run", unseen, *agents, "-o", folder / "scores")


if __name__ == "__main__":
    main()
