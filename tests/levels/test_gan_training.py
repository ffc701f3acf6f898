import json
from dataclasses import replace

import numpy as np
import pytest
from support import unavailable

import tiltyard
from tiltyard.cli._main import main
from tiltyard.core._errors import InputError
from tiltyard.levels._gan.recipes import RECIPES
from tiltyard.levels._generator import GAMES, LevelGenerator, load_generator

try:
    import torch
except ImportError:
    unavailable("the train extra is not installed")

from tiltyard.levels._gan.learner import WassersteinGan, fold

SMALL = {"channels": 3, "critic_channels": 3, "batch_size": 8}
ROOM = np.pad(np.zeros((7, 12), np.uint8), 2, constant_values=1)
ROOM[4:7, 5:11] = 2


@pytest.fixture(autouse=True)
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rooms.json").write_text(json.dumps([ROOM.tolist()]))
    (tmp_path / "level.txt").write_text("-" * 40 + "\n" + "X" * 40)
    small = "--device cpu --channels 2 --critic-channels 2 --batch-size 4 --steps 4"

    def run(options="", data="zelda rooms.json"):
        return main(f"levels train {data} -o out {small} {options}".split())

    return run


def learner(game, recipe, **changes):
    samples = ROOM[None] if game == "zelda" else np.zeros((1, 14, 28), np.uint8)
    return WassersteinGan(
        game, samples, replace(RECIPES[recipe][game], **changes), 0, torch.device("cpu")
    )


@pytest.mark.parametrize("game", list(GAMES))
@pytest.mark.parametrize("recipe", list(RECIPES))
def test_decoding_agrees_with_torch(game, recipe):
    network = learner(game, recipe, channels=5, critic_channels=1).generator
    random = torch.Generator().manual_seed(0)
    noise = torch.randn(16, RECIPES[recipe][game].latent_size, 1, 1, generator=random)
    noise /= noise.square().mean(1, keepdim=True).sqrt()
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.add_(torch.randn(parameter.shape, generator=random) / 10)
    rows, columns = GAMES[game].shape
    expected = network(noise)[:, :, :rows, :columns].argmax(1).numpy()
    decoded = LevelGenerator(game, fold(network, noise), {}).decode(noise[:, :, 0, 0])
    assert len(np.unique(expected)) == len(GAMES[game].class_names)
    assert np.mean(decoded == expected) > 0.999  # rounding may turn a near tie


def test_training_moves_towards_the_data():
    gan = learner("zelda", "quick", steps=120, learning_rate=2e-3, **SMALL)
    latents = np.random.default_rng(0).normal(size=(20, 10))
    before = LevelGenerator("zelda", gan.layers(), {}).decode(latents)
    for _ in range(120):
        gan.train_step()
    after = LevelGenerator("zelda", gan.layers(), {}).decode(latents)
    assert np.mean(after == ROOM) > np.mean(before == ROOM) + 0.2


def test_the_original_recipe_has_its_size_and_schedule():
    gan = learner("mario", "original")
    assert round(sum(p.numel() for p in gan.generator.parameters()), -5) == 700_000
    schedule = []
    for gan.step in (0, 24, 25, 499, 500, 4999):
        schedule.append((gan.critic_steps(), gan.learning_rate()))
    assert schedule == [(steps, 5e-5) for steps in (100, 100, 5, 5, 100, 5)]


def test_a_stopped_training_resumes_to_the_same_weights(train, tmp_path, monkeypatch, capsys):
    assert train("-o straight") == 0
    assert "water" in capsys.readouterr().out
    advance = WassersteinGan.train_step

    def interrupted(self):
        if self.step == 3:
            raise KeyboardInterrupt
        return advance(self)

    with monkeypatch.context() as patch:
        patch.setattr(WassersteinGan, "train_step", interrupted)
        assert train("--save-every 2") == 130
    assert train("--save-every 2 --json") == 0
    output = capsys.readouterr()
    [row] = map(json.loads, output.out.splitlines())
    assert "resuming after step 2" in output.err and row["step"] == 4
    assert (tmp_path / row["sheet"]).exists() and load_generator("zelda", "out").about["step"] == 4
    straight = (tmp_path / "straight/generator.npz").read_bytes()
    assert (tmp_path / row["generator"]).read_bytes() == straight


def test_a_folder_takes_only_its_own_training(train, tmp_path, capsys):
    def refusal(*arguments):
        capsys.readouterr()
        assert train(*arguments) == 1
        return capsys.readouterr().err

    assert train("", "mario level.txt") == 0
    generator = (tmp_path / "out/generator.npz").read_bytes()
    assert "holds a mario GAN checkpoint" in refusal()
    assert "seed=0, not 1" in refusal("--seed 1", "mario level.txt")
    assert "at step 4 already" in refusal("--steps 3", "mario level.txt")
    (tmp_path / "other.txt").write_text("o" + "-" * 39 + "\n" + "X" * 40)
    assert "samples=11 with hash" in refusal("", "mario other.txt")
    checkpoint = tmp_path / "out/checkpoint.npz"
    checkpoint.write_bytes(checkpoint.read_bytes()[:999])
    assert "cut off" in refusal("", "mario level.txt")
    checkpoint.unlink()
    assert "did not write this" in refusal("", "mario level.txt")
    (tmp_path / "notes").write_text("mine")
    assert "this is a file" in refusal("-o notes")
    assert (tmp_path / "out/generator.npz").read_bytes() == generator


def test_python_trains_as_the_command_does_and_holds_its_folder(train, tmp_path, capsys):
    small = {"channels": 2, "critic_channels": 2, "batch_size": 4, "steps": 4, "device": "cpu"}

    def start_another(row):
        with pytest.raises(InputError, match="another run"):
            tiltyard.train_generator("zelda", "rooms.json", "ours", **small)

    rows = tiltyard.train_generator(
        "zelda", ["rooms.json"], "ours", save_every=3, on_row=start_another, **small
    )
    assert [row["step"] for row in rows] == [3, 4] and capsys.readouterr() == ("", "")
    assert rows[0]["data_shares"]["water"] == 18 / 176
    assert train() == 0
    assert (tmp_path / "ours/generator.npz").read_bytes() == (
        tmp_path / "out/generator.npz"
    ).read_bytes()
    for change, message in ({"chanels": 2}, "Did you mean 'channels'"), ({"emphasis": 2}, "0 to 1"):
        with pytest.raises(InputError, match=message):
            tiltyard.train_generator("zelda", "rooms.json", "other", **change)
