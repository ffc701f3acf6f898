"""Networks, scripts and the keyboard."""

from importlib.util import find_spec

import numpy as np
import pytest
from gymnasium import spaces
from support import unavailable

from tiltyard.contest._controllers.policies import ScriptError, make_policy, wanted_options
from tiltyard.contest._controllers.reading import read_individuals
from tiltyard.core._errors import InputError

SEEN = {"rays": np.array([[1, 0], [0, 0.5]], np.float32), "state": np.array([2], np.float32)}


def game_spaces(options):
    observed = spaces.Dict({name: spaces.Box(0, 9, part.shape) for name, part in SEEN.items()})
    actions = spaces.Box(-1, 1, (2,)) if options.get("continuous") else spaces.MultiDiscrete([3, 2])
    return observed, actions


def start(controller, seed=0):
    return make_policy(controller, *game_spaces(wanted_options(controller)), seed)


def drive(name, seed=0):
    return start(read_individuals([name])[0].controllers[0], seed)


@pytest.fixture
def perceptron(tmp_path):
    def build(**arrays):
        np.savez(tmp_path / "net.npz", **arrays)
        return drive(tmp_path / "net.npz")

    return build


def test_a_perceptron_takes_rays_or_everything_and_picks_each_slots_best(perceptron):
    assert perceptron(weights_0=np.eye(4, 5, 1)).act(SEEN).tolist() == [1, 1]
    assert perceptron(weights_0=np.eye(5), bias_0=[0, 0, 3, 2, 0]).act(SEEN).tolist() == [2, 0]


def test_continuous_outputs_pass_the_activation_and_are_clipped(perceptron):
    layers = {"weights_0": np.eye(4, 2) * -0.5, "weights_1": [[1, 9], [0, 0]], "continuous": True}
    assert perceptron(**layers).act(SEEN) == pytest.approx([np.tanh(-0.5), -1])
    assert perceptron(**layers, activation="ReLU").act(SEEN).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"weights_0": np.ones((7, 5))}, "takes 7 values, .* 4 for rays, 1 for state, or 5"),
        ({"weights_0": np.ones((4, 2))}, "gives 2 values, but this game needs 5"),
        ({"weights_0": np.ones((4, 5)), "continuous": True}, "needs 2, one for each"),
        ({"weights_0": np.ones((4, 3)), "weights_1": np.ones((5, 3))}, "transposing"),
        ({"weights_0": np.ones((4, 5)), "bias_0": np.ones(4)}, "bias_0 has 4 values"),
        ({"weights_0": np.full((4, 5), np.nan)}, "finite numbers"),
        ({"weights_0": np.array([{}])}, "Python objects"),
        ({"w": np.ones((4, 5))}, "'w' has no use"),
        ({"weights_0": np.ones((4, 5)), "sensors": ["grd"]}, "Did you mean 'grid'"),
        ({"weights_0": np.ones((4, 5)), "version": 2}, "`version` is not 1"),
    ],
)
def test_a_perceptron_that_does_not_fit_is_explained(perceptron, arrays, message):
    with pytest.raises(InputError, match=f"net.npz: .*{message}"):
        perceptron(**arrays)


@pytest.fixture
def onnx_model(tmp_path, monkeypatch):
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        unavailable("ONNX is not installed")
    import onnx
    from onnx import helper, numpy_helper

    def build(weights, output, masks=5, then="Identity", **saving):
        def tensor(name, size):
            return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size])

        steps = [
            helper.make_node("MatMul", ["obs_0", "w"], ["product"]),
            helper.make_node(then, ["product"], [output]),
        ]
        inputs = [tensor("obs_0", len(weights)), tensor("action_masks", masks)]
        stored = [numpy_helper.from_array(np.float32(weights), "w")]
        graph = helper.make_graph(steps, "net", inputs, [tensor(output, weights.shape[1])], stored)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        onnx.save(model, "net.onnx", **saving)
        return "net.onnx"

    monkeypatch.chdir(tmp_path)
    return build


def test_onnx_models_give_choices_scores_or_continuous_values(onnx_model):
    assert drive(onnx_model(np.eye(4, 2) * 2, "discrete_actions")).act(SEEN).tolist() == [2, 0]
    assert drive(onnx_model(np.eye(5), "discrete_actions")).act(SEEN).tolist() == [0, 1]
    assert drive(onnx_model(np.eye(4, 2, -2), "continuous_actions")).act(SEEN).tolist() == [0, 0.5]


def test_an_onnx_model_that_samples_follows_the_seed(onnx_model):
    file = onnx_model(np.eye(4, 2), "continuous_actions", then="RandomUniformLike")
    first, again, other = (drive(file, seed).act(SEEN).tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_onnx_models_that_do_not_fit_are_explained(onnx_model, tmp_path):
    with pytest.raises(InputError, match="no output is named discrete_actions"):
        drive(onnx_model(np.eye(4, 2), "out"))
    with pytest.raises(InputError, match="action_masks has 6 values"):
        drive(onnx_model(np.eye(4, 2), "discrete_actions", masks=6))
    outside = {"save_as_external_data": True, "size_threshold": 0}
    with pytest.raises(InputError, match="without external data"):
        drive(onnx_model(np.eye(4, 2), "discrete_actions", **outside))
    (tmp_path / "net.onnx").write_text("text")
    with pytest.raises(InputError, match="cannot load this"):
        drive("net.onnx")


SCRIPT = """import random, sys
calls = []
def count(observation):
    calls.append(print("noise"))
    return len(calls)
class Dice:
    env_options = {"continuous": True}
    def __init__(self, observation_space, action_space):
        self.actions = action_space
    def act(self, observation):
        return [*self.actions.sample(), random.random()]
def leave(observation):
    sys.exit(3)
"""


@pytest.fixture
def script(tmp_path):
    (tmp_path / "bots.py").write_text(SCRIPT)
    return tmp_path / "bots.py"


def test_scripts_share_nothing_and_keep_off_stdout(script, capsys):
    first, second = drive(f"{script}:count"), drive(f"{script}:count")
    assert [first.act(SEEN), first.act(SEEN), second.act(SEEN)] == [1, 2, 1]
    assert capsys.readouterr().out == ""


def test_a_script_is_seeded_and_plays_without_its_file(script):
    [controller] = read_individuals([f"{script}:Dice"])[0].controllers
    script.unlink()
    assert wanted_options(controller) == {"continuous": True}
    first, again, other = (start(controller, s).act(SEEN) for s in (1, 1, 2))
    assert first == again != other


def test_a_crash_is_an_ordinary_error_and_a_wrong_name_is_bad_input(script):
    with pytest.raises(ScriptError, match=r"SystemExit: 3 \(bots.py:13\)"):
        drive(f"{script}:leave").act(SEEN)
    with pytest.raises(InputError, match="Did you mean 'Dice'"):
        drive(f"{script}:dise")
    with pytest.raises(InputError, match="no module is named"):
        drive("tiltyard_absent:Bot")
    script.write_text("raise SystemExit")
    with pytest.raises(ScriptError):
        drive(f"{script}:leave")


def test_the_keyboard_reads_held_keys_and_opposites_cancel():
    with pytest.raises(InputError, match="needs a window"):
        drive("keyboard")
    held = {"w", "a", "x"}
    keys = {"w": ("forward", 1), "a": ("turn", 1), "d": ("turn", 2)}
    person = read_individuals(["keyboard"])[0].with_keys(keys, lambda: held)
    policy = start(person.controllers[0])
    assert policy.act(SEEN) == {"forward": 1, "turn": 1}
    held.add("d")
    assert policy.act(SEEN) == {"forward": 1, "turn": 0}
