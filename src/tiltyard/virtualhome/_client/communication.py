"""The class that scripts written for VirtualHome's Unity simulator call."""

import os
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tiltyard.core._errors import InputError, suggest
from tiltyard.core._options import Number, whole
from tiltyard.core._picture import STILL_SUFFIXES, check_target, save_picture
from tiltyard.virtualhome._client import scenes as loading
from tiltyard.virtualhome._client.cameras import CHARACTER_MOUNTS, Mount, Shot, scene_mounts, shot
from tiltyard.virtualhome._client.script import ScriptRun, arrive, read_script
from tiltyard.virtualhome._client.simulation import Simulation, read_vector
from tiltyard.worlds.household._camera.camera import Camera, instance_colours
from tiltyard.worlds.household._camera.positions import Pose, Positions
from tiltyard.worlds.household._terms import CAMERA_MODES, DIALECT

SCENES_VARIABLE = "TILTYARD_SCENES"
ROOM_NAMES = ("kitchen", "bedroom", "livingroom", "bathroom")
MAX_PIXELS = 4096  # on a side

_WIDTH, _HEIGHT = 640, 480
_UNITY_MODES = ("flow", "albedo", "illumination", "surf_normals")
_FIELD_OF_VIEW = Number(None, 1.0, 170.0)

Vector = Sequence[float]


def _needs_unity(what: str, fix: str) -> NoReturn:
    raise NotImplementedError(f"{what} needs Unity, and Tiltyard does not imitate it. {fix}")


def _refused(name: str, fix: str) -> Callable[..., NoReturn]:
    def method(self: Any, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise a NotImplementedError."""
        _needs_unity(name, fix)

    return method


class UnityCommunication:
    """VirtualHome's client, answered in this process by the household's rules and camera.

    As there, a refusal is returned as `ok` false. What only Unity can do raises a
    NotImplementedError, and a malformed argument an InputError.

    Args:
        url, port, x_display, no_graphics, logging, timeout_wait, docker_enabled: Ignored.
        file_name: Ignored, unless it is a folder of graphs, which then serves as `scenes`.
        scenes: A folder of scene graphs. By default it is the environment variable
            TILTYARD_SCENES, and without that our apartments are used.
        dialect: The rules. By default `strict` for our apartments, else the graph's release's.
    """

    def __init__(
        self,
        url: str = "127.0.0.1",
        port: str = "8080",
        file_name: str | Path | None = None,
        x_display: str | None = None,
        no_graphics: bool = False,
        logging: bool = True,
        timeout_wait: float = 30,
        docker_enabled: bool = False,
        *,
        scenes: str | Path | None = None,
        dialect: str | None = None,
    ) -> None:
        has_graphs = file_name and any(Path(file_name).glob("*.json*"))
        folder = scenes or (file_name if has_graphs else os.environ.get(SCENES_VARIABLE))
        self._files = loading.list_scenes(Path(folder).expanduser()) if folder else {}
        self._dialect = None if dialect is None else DIALECT.read("dialect", dialect)
        self._environment = min(self._files, default=0)
        self._character_mounts = list(CHARACTER_MOUNTS)
        self._camera, self._size = Camera(0, 0), (0, 0)
        self.reset()

    def check_connection(self) -> bool:
        """Return True."""
        return True

    def close(self) -> None:
        """Do nothing: there is no process to end."""

    def reset(self, environment: int | None = None) -> bool:
        """Load a scene without characters, by default the last one. Return whether it exists."""
        number = self._environment if environment is None else environment
        if not _is_among(number, self._files or range(loading.ENVIRONMENTS)):
            return False
        file = self._files.get(number)
        scene = loading.read_scene_file(file) if file else loading.own_scene(int(number))
        self._simulation, self._environment = Simulation(scene, self._dialect), number
        self._mounts = list(scene_mounts(self._simulation.positions))
        return True

    fast_reset = reset

    def environment_graph(self) -> tuple[bool, dict[str, Any]]:
        """Return True and the graph. Each node has a `bounding_box` and an `obj_transform`."""
        return True, self._simulation.to_json()

    def expand_scene(
        self,
        new_graph: dict[str, Any],
        randomize: bool = False,
        random_seed: int = -1,
        animate_character: bool = False,
        ignore_placing_obstacles: bool = False,
        prefabs_map: dict[str, Any] | None = None,
        transfer_transform: bool = True,
    ) -> tuple[bool, dict[str, str]]:
        """Make the scene match a whole graph. Return whether it is valid, and a `message`.

        Without `transfer_transform` its positions are ignored, as the other arguments always are.
        """
        simulation = self._simulation
        rooms, characters = simulation.positions.place.rooms, simulation.characters
        try:
            simulation.expand(loading.read_scene(new_graph), use_transforms=transfer_transform)
        except InputError as error:
            return False, {"message": str(error)}
        count = len(simulation.characters)
        self._mounts = [m for m in self._mounts if m.character is None or m.character < count]
        if [*simulation.positions.place.rooms.values()] != [*rooms.values()]:
            self._mounts[: 2 * len(rooms) + 1] = scene_mounts(simulation.positions)
        self._mount_on(range(len(characters), count), self._character_mounts)
        return True, {"message": "Success"}

    def add_character(
        self,
        character_resource: str = "Chars/Male1",
        position: Vector | None = None,
        initial_room: str = "",
    ) -> bool:
        """Add a character at a position, else in a room. Return whether the scene has that."""
        if position is None and initial_room and initial_room not in ROOM_NAMES:
            raise AssertionError(
                f"no room is {initial_room!r}. {suggest(initial_room, ROOM_NAMES)}"
            )
        simulation, count = self._simulation, self._simulation.added
        at = None if position is None else read_vector("position", position)
        is_added = simulation.add_character(at, initial_room)
        self._mount_on(range(count, simulation.added), self._character_mounts)
        return is_added

    def move_character(self, char_index: int, pos: Vector) -> bool:
        """Stand a character at a position. Return False if that is in no room."""
        simulation, at = self._simulation, read_vector("pos", pos)
        is_there = _is_among(char_index, range(len(simulation.characters)))
        if not (is_there and simulation.move_character(char_index, at)):
            return False
        pose = simulation.positions.poses[simulation.row(char_index)]
        arrive(simulation.state(char_index), simulation.positions, pose)
        return True

    def render_script(
        self,
        script: Sequence[str],
        randomize_execution: bool = False,
        random_seed: int = -1,
        processing_time_limit: float = 10,
        skip_execution: bool = False,
        find_solution: bool = False,
        output_folder: str | Path = "Output/",
        file_name_prefix: str = "script",
        frame_rate: int = 5,
        image_synthesis: Sequence[str] = ("normal",),
        save_pose_data: bool = False,
        image_width: int = _WIDTH,
        image_height: int = _HEIGHT,
        recording: bool = False,
        save_scene_states: bool = False,
        camera_mode: Sequence[str] = ("AUTO",),
        time_scale: float = 1.0,
        skip_animation: bool = False,
    ) -> tuple[bool, dict[str, dict[str, str]]]:
        """Take all of a script's steps, or none. Return which, and each character's `message`.

        Numbers are node ids or, with `find_solution`, labels. `skip_execution` only tests.
        `recording` writes a frame for each step. What concerns time or chance is ignored.
        """
        recording = recording and not skip_execution
        modes = _listed(image_synthesis or ()) if recording else []
        if recording and (save_pose_data or save_scene_states or "depth" in modes):
            _needs_unity("Recording poses, scene states or depth", "Call for them after each line.")
        lines = script.splitlines() if isinstance(script, str) else list(script)
        if not all(isinstance(line, str) for line in lines):
            raise InputError(f"script is {script!r:.80}. Give a list of lines.")
        try:
            steps = read_script(lines)
        except InputError as error:
            return False, {"0": {"message": str(error)}}
        simulation = self._simulation
        if steps and not simulation.characters and "<char0>" not in steps[0].text.lower():
            self.add_character()  # older scripts count on a character that is always there
        acting = sorted({step.character for step in steps})
        if absent := [n for n in acting if n >= len(simulation.characters)]:
            message = f"there is no <char{absent[0]}>. Call add_character first."
            return False, {str(absent[0]): {"message": message}}
        if not steps:
            return True, {}
        run = ScriptRun(simulation, has_labels=find_solution, is_recorded=bool(modes))
        if refusal := run.run(steps):
            others = {str(n): {"message": "Another character's step failed."} for n in acting}
            return False, others | {str(refusal.character): {"message": refusal.message}}
        try:
            folder, size = Path(output_folder, file_name_prefix), (image_width, image_height)
            for character in acting if modes else ():
                mounts = [self._named_mount(name, character) for name in _listed(camera_mode)]
                self._record(run.frames, mounts, modes, size, folder / str(character))
        except BaseException:
            run.undo()
            raise
        if skip_execution:
            run.undo()
        return True, {str(character): {"message": "Success"} for character in acting}

    def camera_count(self) -> tuple[bool, int]:
        """Return True and the number of cameras. Each character adds six, first its own eyes."""
        return True, len(self._mounts)

    def character_cameras(self) -> tuple[bool, list[str]]:
        """Return True and the names of each character's cameras, in their order."""
        return True, [mount.name for mount in self._character_mounts]

    def camera_image(
        self,
        camera_indexes: int | Iterable[int],
        mode: str = "normal",
        image_width: int = _WIDTH,
        image_height: int = _HEIGHT,
    ) -> tuple[bool, list[NDArray[Any]]]:
        """Return whether the cameras exist, and their pictures, each (height, width, 3).

        `normal`, `seg_inst` and `seg_class` are bytes in OpenCV's order, blue first. `depth` is
        metres along the line of sight, the same in each channel.
        """
        _check_mode(mode)
        if (shots := self._shots(camera_indexes)) is None:
            return False, []
        positions, size = self._simulation.positions, (image_width, image_height)
        pictures = [self._picture(positions, each, mode, size) for each in shots]
        if mode == "normal":
            return True, [picture.take((2, 1, 0), axis=2) for picture in pictures]
        return True, [each.repeat(3, axis=2) for each in pictures] if mode == "depth" else pictures

    def camera_data(self, camera_indexes: int | Iterable[int]) -> tuple[bool, list[dict[str, Any]]]:
        """Return whether the cameras exist, and their positions and matrices at 640 x 480."""
        shots = self._shots(camera_indexes)
        return shots is not None, [each.to_json(_WIDTH / _HEIGHT) for each in shots or ()]

    def get_visible_objects(self, camera_index: int) -> tuple[bool, dict[str, str]]:
        """Return whether the camera exists, and the class of each node in its picture, by id."""
        if not (shots := self._shots([camera_index])):
            return False, {}
        positions = self._simulation.positions
        rows = np.unique(self._picture(positions, shots[0], "rows", (_WIDTH, _HEIGHT)))
        nodes = (positions.place.nodes[row] for row in rows[rows >= 0])
        return True, {str(node.id): node.class_name for node in nodes}

    def instance_colors(self) -> tuple[bool, dict[str, list[float]]]:
        """Return True and each node's colour in `seg_inst`, from 0 to 1, by id."""
        nodes = self._simulation.positions.place.nodes
        colours = (instance_colours(len(nodes))[:-1] / 255).tolist()
        return True, {str(node.id): colour for node, colour in zip(nodes, colours, strict=True)}

    def add_camera(
        self, position: Vector = (0, 1, 0), rotation: Vector = (0, 0, 0), field_view: float = 40
    ) -> tuple[bool, str]:
        """Add a fixed camera, turned by pitch and yaw in degrees. Return True and a message."""
        self._mounts.append(_mount(position, rotation, field_view))
        return True, f"New camera created. Id:{len(self._mounts) - 1}"

    def update_camera(
        self,
        camera_index: int,
        position: Vector = (0, 1, 0),
        rotation: Vector = (0, 0, 0),
        field_view: float = 40,
    ) -> tuple[bool, str]:
        """Fix a camera at another pose. Return whether it exists, and a message."""
        if not _is_among(camera_index, range(len(self._mounts))):
            return False, f"there is no camera {camera_index}."
        self._mounts[camera_index] = _mount(position, rotation, field_view)
        return True, "Success"

    def add_character_camera(
        self,
        position: Vector = (0, 1, 0),
        rotation: Vector = (0, 0, 0),
        field_view: float = 60,
        name: str = "new_camera",
    ) -> tuple[bool, str]:
        """Give every character a camera, relative to its feet. Return `ok` and a message."""
        if name in self.character_cameras()[1]:
            return False, f"a camera is already named {name!r}."
        mount = _mount(position, rotation, field_view)._replace(name=name)
        self._character_mounts.append(mount)
        self._mount_on(range(len(self._simulation.characters)), [mount])
        return True, "Success"

    def update_character_camera(
        self,
        position: Vector = (0, 1, 0),
        rotation: Vector = (0, 0, 0),
        field_view: float = 60,
        name: str = "PERSON_FRONT",
    ) -> tuple[bool, str]:
        """Move each character's camera of this name. Return whether it exists, and a message."""
        if name not in (names := self.character_cameras()[1]):
            return False, f"no camera is named {name!r}. {suggest(name, names)}"
        new = _mount(position, rotation, field_view)._replace(name=name)
        for mounts in self._mounts, self._character_mounts:
            mounts[:] = (
                new._replace(character=m.character) if m.name == name else m for m in mounts
            )
        return True, "Success"

    activate_physics = _refused("activate_physics", "Things stay where they are put.")
    check = _refused("check", "Call render_script with skip_execution=True.")
    point_cloud = _refused("point_cloud", "Use depth pictures with camera_data.")
    post_command = _refused("post_command", "Call the method for the command.")
    procedural_generation = _refused("procedural_generation", "reset(7) to reset(49) generate.")
    remove_terrain = _refused("remove_terrain", "There is no terrain: leave the call out.")
    set_time = _refused("set_time", "The light never changes: leave the call out.")

    def _mount_on(self, characters: range, mounts: list[Mount]) -> None:
        self._mounts += [mount._replace(character=n) for n in characters for mount in mounts]

    def _named_mount(self, name: str, character: int) -> Mount:
        mounts = {mount.name: mount for mount in self._mounts if mount.character == character}
        numbered = {str(number): mount for number, mount in enumerate(self._mounts)}
        key = "PERSON_FROM_BACK" if name == "AUTO" else str(name)
        if mount := (mounts | numbered).get(key):
            return mount
        raise InputError(f"camera_mode has {name!r}. {suggest(key, ['AUTO', *mounts])}")

    def _shot(self, mount: Mount, positions: Positions) -> Shot:
        row = None if mount.character is None else self._simulation.row(mount.character)
        return shot(mount, positions, row)

    def _shots(self, indexes: int | Iterable[int]) -> list[Shot] | None:
        numbers = _listed(indexes)
        if not all(_is_among(number, range(len(self._mounts))) for number in numbers):
            return None
        return [self._shot(self._mounts[n], self._simulation.positions) for n in numbers]

    def _picture(
        self, positions: Positions, shot: Shot, mode: str, size: tuple[int, int]
    ) -> NDArray[Any]:
        if size != self._size:
            width = whole("image_width", size[0], 1, MAX_PIXELS)
            self._camera = Camera(width, whole("image_height", size[1], 1, MAX_PIXELS))
            self._size = size
        return self._camera.picture(
            positions, shot.pose, mode, hidden=shot.hidden, field_of_view=shot.field_of_view
        )

    def _record(
        self,
        frames: list[Positions],
        mounts: list[Mount],
        modes: list[str],
        size: tuple[int, int],
        folder: Path,
    ) -> None:
        pictures = {
            folder / f"Action_{step:04}_{number}_{_check_mode(mode)}.png": (frame, mount, mode)
            for step, frame in enumerate(frames)
            for number, mount in enumerate(mounts)
            for mode in modes
        }
        for path in pictures:
            check_target(path, STILL_SUFFIXES)
        for path, (frame, mount, mode) in pictures.items():
            pixels = self._picture(frame, self._shot(mount, frame), mode, size)
            save_picture(Image.fromarray(pixels), path)


def _is_among(number: Any, numbers: Any) -> bool:
    return isinstance(number, Integral) and int(number) in numbers


def _listed(values: Any) -> list[Any]:
    return list(values) if np.iterable(values) and not isinstance(values, str) else [values]


def _check_mode(mode: str) -> str:
    if mode in _UNITY_MODES:
        _needs_unity(f"The mode {mode!r}", f"Use one of: {', '.join(CAMERA_MODES)}.")
    if mode not in CAMERA_MODES:
        raise InputError(f"mode is {mode!r:.80}. {suggest(str(mode), CAMERA_MODES)}")
    return mode


def _mount(position: Vector, rotation: Vector, field_of_view: float) -> Mount:
    pitch, yaw, roll = read_vector("rotation", rotation).tolist()
    if roll % 360:
        _needs_unity("A camera that rolls", "Make the third angle 0.")
    x, y, z = read_vector("position", position).tolist()
    return Mount(Pose(x, y, z, yaw, pitch), _FIELD_OF_VIEW.read("field_view", field_of_view))
