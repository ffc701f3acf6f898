"""A match as networks, scripts and PettingZoo see it: arrays in spaces, and actions back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.contest._controllers import interface
from tiltyard.contest._controllers.interface import OPPONENT, SENSORS, TAGS, TEAMMATE
from tiltyard.contest._games.config import words
from tiltyard.contest._games.game import Game
from tiltyard.contest._games.sensors import render_camera, scan_wedge
from tiltyard.core._errors import suggest
from tiltyard.core._fields import check_fields
from tiltyard.core._options import Choice, Switch

Observation = dict[str, NDArray[Any]]

_EFFORTS = np.array([0, 1, -1], np.float32)  # of the discrete choices
_GREY = np.array([0.3, 0.59, 0.11])


class AgentObserver:
    """One agent's view. `options` has `sensors`, a list of names, and `continuous`."""

    def __init__(self, game: Game, agent: int, options: Mapping[str, Any]) -> None:
        options = check_fields(options, ("sensors", "continuous"))
        listed = words(options.get("sensors", "rays"))
        self._sensors = [Choice(None, SENSORS).read("a sensor", word) for word in listed]
        self._is_continuous = Switch(False).read("continuous", options.get("continuous", False))
        self._game, self._agent, self._settings = game, agent, game.config.parameters
        self._slots = [interface.SLOTS.index(slot) for slot in game.slots]
        self._choices = np.array([interface.SLOT_CHOICES[slot] for slot in self._slots])
        present = sorted({thing.tag for thing in game.things}, key=TAGS.index)
        tags = self._settings["DetectableTags"] or present
        self._tags = np.array([TAGS.index(tag) for tag in tags])
        self._relations = np.array([TEAMMATE, OPPONENT] if game.lineup.agents > 1 else [], int)
        self._scan: tuple[float, NDArray[np.float32]] | None = None
        if "grid" in self._sensors:
            game.scene.clock["uses_grid"] = True

    def spaces(self) -> tuple[spaces.Dict, spaces.Space[Any]]:
        reach = max(self._settings["VisionDistance"], 180)
        bounds = {"state": (-1e6, 1e6), "camera": (0, 255), "vision": (-180, reach)}
        observed = spaces.Dict()
        for name, array in self.observe().items():
            observed[name] = spaces.Box(*bounds.get(name, (0, 1)), array.shape, array.dtype.type)
        if self._is_continuous:
            return observed, spaces.Box(-1, 1, (len(self._slots),), np.float32)
        return observed, spaces.MultiDiscrete(self._choices)

    def observe(self) -> Observation:
        """Rays and grid are those that the scene last sensed."""
        readers = (self._rays, self._grid, self._camera, self._vision)  # in the order of SENSORS
        observation: Observation = {name: readers[SENSORS.index(name)]() for name in self._sensors}
        observation["state"] = np.array(self._game.state(self._agent), np.float32)
        return dict(sorted(observation.items()))

    def act(self, action: Any) -> None:
        """Take a value for each slot, in order or by name, or raise a ValueError."""
        slots = self._game.slots
        if isinstance(action, Mapping):
            for name in action.keys() - set(slots):
                raise ValueError(f"this game has no action {name!r}. {suggest(str(name), slots)}")
            action = [action.get(slot, 0) for slot in slots]
        values = np.asarray(action, np.float64).reshape(-1)
        if len(values) != len(slots) or not np.isfinite(values).all():
            raise ValueError(f"{action!r:.80} is not a number for each of {', '.join(slots)}.")
        if self._is_continuous:
            efforts = values.clip(-1, 1)
        elif ((values < 0) | (values >= self._choices) | (values % 1 != 0)).any():
            raise ValueError(f"{action!r:.80} is not in MultiDiscrete({self._choices}).")
        else:
            efforts = _EFFORTS[values.astype(int)]
        self._game.scene.efforts[self._agent, self._slots] = efforts

    def _rays(self) -> NDArray[np.float32]:
        readings, agent = self._game.scene.readings, self._agent
        tags, relations = readings.ray_tags[agent, :, None], readings.ray_relations[agent, :, None]
        fractions = readings.ray_fractions[agent, :, None]
        is_miss = tags == interface.NOTHING
        columns = (tags == self._tags, is_miss, fractions, relations == self._relations)
        return np.concatenate(columns, axis=1, dtype=np.float32)

    def _grid(self) -> NDArray[np.float32]:
        cells = self._game.scene.readings.grid[self._agent]
        tags = np.bitwise_or.reduce(cells, axis=2, keepdims=True) >> self._tags & 1
        return np.concatenate((tags, cells[:, :, self._relations] != 0), axis=2).astype(np.float32)

    def _camera(self) -> NDArray[np.uint8]:
        shape = self._settings["CameraHeight"], self._settings["CameraWidth"], 3
        image = np.empty(shape, np.uint8)
        render_camera(self._game.scene, self._agent, image)
        if self._settings["CameraGrayscale"]:
            return np.asarray(np.rint(image @ _GREY), np.uint8)[:, :, None]
        return image

    def _vision(self) -> NDArray[np.float32]:
        now_s = self._game.steps * self._game.config.step_s
        if self._scan is None or now_s >= self._scan[0] - 1e-9:
            found = np.empty((len(self._game.bodies), 4), np.float32)
            found = found[: scan_wedge(self._game.scene, self._agent, found)]
            listed = np.full((self._settings["VisionSize"], 4), -1, np.float32)
            nearest = found[np.argsort(found[:, 2], kind="stable")][: len(listed)]
            listed[: len(nearest)] = nearest
            frequency = self._settings["VisionScanFrequency"]
            self._scan = now_s + (1 / frequency if frequency else 0), listed
        return self._scan[1].copy()
