"""Neural networks: a plain perceptron in an `.npz` file, or an ONNX model as ML-Agents exports."""

import io
import math
import os
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._controllers.individual import Network
from tiltyard.contest._controllers.interface import SENSORS
from tiltyard.core._errors import InputError, suggest
from tiltyard.core._files import reading
from tiltyard.core._imports import require_extra

Vector: TypeAlias = NDArray[np.float32]

FORMAT_VERSION = 1
MAX_NETWORK_BYTES = 256 * 2**20  # packed or not

_ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
}
_SETTINGS = ("version", "activation", "continuous", "sensors")
# How protobuf spells the entry that names a tensor's own file.
_EXTERNAL_DATA = b"\x0a\x08location\x12"
# ML-Agents exports a sampled action and, in later versions, also the likeliest one.
_OUTPUTS = (
    "deterministic_discrete_actions",
    "discrete_actions",
    "deterministic_continuous_actions",
    "continuous_actions",
)


def read_network(path: Path) -> Network:
    with reading(path), path.open("rb") as file:
        data = file.read(MAX_NETWORK_BYTES + 1)
    network = Network(str(path), "onnx" if path.suffix.lower() == ".onnx" else "npz", data)
    _check_size(network, len(data))
    load_model(network)
    return network


@lru_cache(maxsize=16)
def _load_perceptron(network: Network) -> "_Perceptron":
    return _Perceptron(network, _read_arrays(network))


def load_model(network: Network, seed: int = 0) -> "_Perceptron | _OnnxModel":
    """Return it ready to run. `seed` serves the operators of an ONNX model that sample."""
    return _OnnxModel(network, seed) if network.format == "onnx" else _load_perceptron(network)


def _check_size(network: Network, size: int) -> None:
    if size > MAX_NETWORK_BYTES:
        limit = f"{MAX_NETWORK_BYTES >> 20} MiB"
        raise network.error(f"this is over the limit of {limit}. Play it from a script.")


def _sensors(network: Network, written: Sequence[Any]) -> tuple[str, ...]:
    names = [name for entry in written for name in str(entry).lower().replace(",", " ").split()]
    for name in names:
        if name not in SENSORS:
            raise network.error(f"no sensor is named {name!r}. {suggest(name, SENSORS)}")
    return tuple(names)


def _read_arrays(network: Network) -> dict[str, NDArray[Any]]:
    try:
        with zipfile.ZipFile(io.BytesIO(network.data)) as archive:
            _check_size(network, sum(entry.file_size for entry in archive.infolist()))
        with np.load(io.BytesIO(network.data), allow_pickle=False) as arrays:
            return {name.lower(): np.asarray(arrays[name]) for name in arrays}
    except InputError:
        raise
    except Exception:  # zipfile, zlib and NumPy each have errors of their own
        message = "this is damaged, or holds Python objects. Save plain arrays with numpy.savez."
        raise network.error(message) from None


class _Perceptron:
    mask_size: int | None = None  # of the action masks that a model takes, if it says
    picks_actions = False  # whether a model may give a choice for each slot, rather than scores

    def __init__(self, network: Network, arrays: dict[str, NDArray[Any]]) -> None:
        self._network = network
        settings = {name: arrays.pop(name).ravel().tolist() for name in _SETTINGS if name in arrays}
        if settings.get("version", [FORMAT_VERSION]) != [FORMAT_VERSION]:
            fix = "Correct it, or upgrade Tiltyard."
            raise network.error(f"`version` is not {FORMAT_VERSION}. {fix}")
        activation = " ".join(map(str, settings.get("activation", ["tanh"]))).strip().lower()
        if activation not in _ACTIVATIONS:
            raise network.error(f"no activation is named {activation!r:.40}. Use tanh or relu.")
        if settings.get("continuous", [False]) not in ([False], [True]):
            raise network.error("`continuous` must be True or False.")
        self._activate = _ACTIVATIONS[activation]
        self.is_continuous = settings.get("continuous") == [True]
        self.sensors = _sensors(network, settings.get("sensors", []))
        self._layers: list[tuple[Vector, Vector]] = []
        while f"weights_{len(self._layers)}" in arrays:
            self._layers.append(self._take_layer(arrays, len(self._layers)))
        if arrays or not self._layers:
            cause = f"the array {min(arrays)!r} has no use" if arrays else "there are no arrays"
            raise network.error(f"{cause}. Name them weights_0, bias_0, weights_1 and so on.")
        self.input_sizes: tuple[int, ...] = (len(self._layers[0][0]),)

    def run(self, inputs: Sequence[Vector], choices: int) -> NDArray[Any]:
        values = inputs[0]
        for index, (weights, bias) in enumerate(self._layers):
            values = (self._activate(values) if index else values) @ weights + bias
        return values

    def _take_layer(self, arrays: dict[str, NDArray[Any]], index: int) -> tuple[Vector, Vector]:
        weights = arrays.pop(f"weights_{index}")
        rows = len(self._layers[-1][1]) if self._layers else None
        if weights.ndim != 2 or not weights.size or rows not in (None, len(weights)):
            raise self._network.error(
                f"weights_{index} has the shape {weights.shape}. Give it ({rows or 'inputs'}, "
                "outputs); PyTorch's weights need transposing."
            )
        bias = arrays.pop(f"bias_{index}", np.zeros(weights.shape[1])).ravel()
        if len(bias) != weights.shape[1]:
            raise self._network.error(
                f"bias_{index} has {len(bias)} values, but weights_{index} has {weights.shape[1]} "
                "columns. Give weights the shape (inputs, outputs); PyTorch's need transposing."
            )
        largest = np.finfo(np.float32).max
        if not all(a.dtype.kind in "biuf" and (abs(a) <= largest).all() for a in (weights, bias)):
            raise self._network.error(f"layer {index} holds something other than finite numbers.")
        return weights.astype(np.float32), bias.astype(np.float32)


class _OnnxModel:
    picks_actions = True

    def __init__(self, network: Network, seed: int) -> None:
        self._session = _open_session(network, seed)
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = next((name for name in _OUTPUTS if name in outputs), "")
        if not self._output:
            message = "no output is named discrete_actions or continuous_actions. Rename one."
            raise network.error(message)
        shapes = {entry.name: entry.shape[1:] for entry in self._session.get_inputs()}
        mask = shapes.pop("action_masks", None)
        self._has_masks = mask is not None
        self.mask_size = mask[0] if mask and isinstance(mask[0], int) else None
        self._shapes = {f"obs_{i}": shapes.get(f"obs_{i}") for i in range(len(shapes) or 1)}
        if not all(s and all(isinstance(n, int) for n in s) for s in self._shapes.values()):
            raise network.error(
                f"the inputs are {', '.join(shapes) or 'missing'}. Name them obs_0, obs_1 and so "
                "on, each with a batch axis and then a fixed size. Memory is not supported."
            )
        self.input_sizes = tuple(math.prod(shapes[name]) for name in self._shapes)
        self.is_continuous = "continuous" in self._output
        notes = self._session.get_modelmeta().custom_metadata_map
        self.sensors = _sensors(network, [notes.get("sensors", "")])

    def run(self, inputs: Sequence[Vector], choices: int) -> NDArray[Any]:
        """Return the flat output. `choices` is the number of discrete choices of all slots."""
        pairs = zip(self._shapes.items(), inputs, strict=True)
        feed = {name: values.reshape(1, *shape or ()) for (name, shape), values in pairs}
        if self._has_masks:
            feed["action_masks"] = np.ones((1, self.mask_size or choices), np.float32)
        return np.ravel(self._session.run([self._output], feed)[0])


def _open_session(network: Network, seed: int) -> Any:
    require_extra("onnx")
    if _EXTERNAL_DATA in network.data:
        message = "this model keeps its weights in other files. Export it without external data."
        raise network.error(message)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    onnxruntime.set_seed(seed % 2**31)
    # However a model spells the name of another file, it is looked for in an empty folder.
    with tempfile.TemporaryDirectory() as empty:
        key = "session.model_external_initializers_file_folder_path"
        options.add_session_config_entry(key, empty)
        try:
            return onnxruntime.InferenceSession(network.data, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base class
            cause = " ".join(str(error).split())[-200:]
            message = f"ONNX Runtime cannot load this ({cause}). Export the model again."
            raise network.error(message) from None
