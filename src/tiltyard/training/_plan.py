"""From the arguments of `tiltyard train` to all that a training needs, checked."""

import os
from collections.abc import Mapping
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from gymnasium.utils.env_checker import data_equivalence

from tiltyard.agents._naming import locate
from tiltyard.agents._trained import TrainedNetwork
from tiltyard.core._encoder import Encoder
from tiltyard.core._errors import InputError
from tiltyard.core._options import Choice, Number, Seconds, Switch
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._weights import load_arrays
from tiltyard.core._world import Options, World
from tiltyard.evaluation._runs.request import PATH, Converted, Request
from tiltyard.tasks._families import is_family
from tiltyard.tasks._sources import holds_template
from tiltyard.training import DEVICES, METHODS, SPLITS
from tiltyard.training._config import PPOConfig, kinds_of, read_settings
from tiltyard.training._supply import TaskSupply
from tiltyard.worlds._encoders import encoders_of
from tiltyard.worlds._looping_sim import make_sim

CHECKPOINT_FILE, CHECKPOINT_KIND, CHOSEN = "checkpoint.npz", "training checkpoint", "chosen"
MAX_ACTORS = 64
MAX_ROLLOUT_BYTES = 4 * 2**30


@dataclass(frozen=True, kw_only=True)
class TrainRequest(Request):
    sources: Annotated[Any, Converted(())]
    split: Annotated[str | None, Choice(None, SPLITS)]
    workers: Annotated[int, Number(1, 1, MAX_ACTORS)]
    output: Annotated[Path, PATH]
    steps: Annotated[int | None, Number(None, 1, 10**15)]
    seconds: Annotated[float | None, Seconds(None)]
    method: Annotated[str, Choice(METHODS[0], METHODS)]
    init: Annotated[Any, Converted()]
    memory: Annotated[bool, Switch(False)]
    config: Annotated[Any, Converted({}, lambda c: c if isinstance(c, Mapping) else Path(c))]
    held_out: Annotated[int | None, Number(None, 0, 10_000)]
    device: Annotated[str, Choice(DEVICES[0], DEVICES)]


@dataclass(frozen=True, kw_only=True)
class TrainingPlan:
    request: TrainRequest
    supply: TaskSupply
    options: Options
    sensors: Options  # the options that the agent asks for wherever it plays
    encoder: Encoder
    config: PPOConfig
    chosen: list[str]  # the settings that were not left to their defaults
    initial: TrainedNetwork | None

    def settings(self) -> dict[str, Any]:
        """Return what must be the same for a training to be resumed."""
        return {
            "world": self.supply.world.name,
            "method": self.request.method,
            "seed": self.request.seed,
            "split": self.supply.split or "all",
            "hash of the sources": self.supply.fingerprint(),
            "env": dict(self.options),
            "hash of init": self.initial and self.initial.digest(),
            **asdict(self.config),
            CHOSEN: self.chosen,
        }


def plan_training(request: TrainRequest) -> TrainingPlan:
    if request.steps is None and request.seconds is None:
        raise InputError("say how long to train: give --steps, such as 2000000, or --seconds.")
    split = request.split or ("all" if _are_task_files(request.sources) else "train")
    supply = TaskSupply(
        request.sources,
        world=request.world,
        split=None if split == "all" else split,
        difficulty=request.difficulty,
    )
    kinds = kinds_of(PPOConfig) | {"encoder": Choice(None, tuple(encoders_of(supply.world)))}
    given: dict[str, Any] = read_settings(request.config, kinds) | (
        {"memory": True} if request.memory else {}
    )
    if request.method == "uniform":
        given = {"proof_starts": 0.0} | given | {"uniform": 1.0}
    initial, env = None, request.env
    if request.init is not None:
        initial = _read_initial(request.init, supply.world.name, given)
        given, env = _shape_of(initial) | given, {**initial.card.env_options, **env}
    encoder, options, sensors = _choose_encoder(supply, env, given.get("encoder"))
    defaults = {**encoder.config, **_earlier_defaults(request.output)}
    config = replace(PPOConfig(), **{**defaults, **given, "encoder": encoder.name})
    if initial and not (
        all(options[key] == value for key, value in initial.card.env_options.items())
        and initial.fits(*_spaces(supply, options))
    ):
        raise InputError(f"{request.init} was trained on other observations. Leave out --env.")
    size = 4 * config.environments * config.rollout * encoder.rows * encoder.inputs
    if size > MAX_ROLLOUT_BYTES:
        cause = f"a rollout would take {size / 2**30:.1f} GiB, over the limit of 4."
        raise InputError(f"{cause} Lower environments or rollout, or observe less.")
    return TrainingPlan(
        request=request,
        supply=supply,
        options=options,
        sensors=sensors,
        encoder=encoder,
        config=config,
        chosen=sorted(given),
        initial=initial,
    )


def _earlier_defaults(folder: Path) -> dict[str, Any]:
    """A training goes on under the defaults that it began with, whatever they are by now."""
    if not (file := folder / CHECKPOINT_FILE).is_file():
        return {}
    stored = load_arrays(file, CHECKPOINT_KIND)[1].get("settings", {})
    names = kinds_of(PPOConfig).keys() & stored.keys() - set(stored.get(CHOSEN, ()))
    return {name: stored[name] for name in names}


def _are_task_files(sources: Any) -> bool:
    """Whoever names single tasks means to train on each."""
    if isinstance(sources, str | os.PathLike):
        is_file = not is_family(sources) and os.path.isfile(sources)  # noqa: PTH113
        return is_file and not holds_template(Source.read(Path(sources)))
    is_listed = isinstance(sources, list | tuple | Mapping)
    return all(map(_are_task_files, sources)) if is_listed else isinstance(sources, Task)


def _read_initial(name: Any, world: str, given: Mapping[str, Any]) -> TrainedNetwork:
    if (network := locate(name, world).network) is None:
        raise InputError(f"{name} has no weights. Start from a folder that `tiltyard train` wrote.")
    for key, value in _shape_of(network).items():
        if given.get(key, value) != value:
            raise InputError(f"{name} has {key}={value}, which cannot change. Leave that out.")
    return network


def _shape_of(network: TrainedNetwork) -> dict[str, Any]:
    return {
        "encoder": network.card.encoder,
        "width": network.width,
        "memory": network.has_memory,
        "action_repeat": network.card.action_repeat,
    }


def _choose_encoder(
    supply: TaskSupply, env: Options, name: str | None
) -> tuple[Encoder, Options, Options]:
    """Return the first encoder that fits, the options under it, and those that are sensors."""
    world = supply.world
    for kind in encoders_of(world).values():
        if name not in (None, kind.name):
            continue
        options = world.read_options({**kind.env_options, **env})
        if kind.fits(*(spaces := _spaces(supply, options))):
            sensors = {
                key: options[key]
                for key in options
                if key in kind.env_options or _is_sensor(key, supply, options)
            }
            return kind(*spaces, 1), options, sensors
    cause = f"the encoder {name} does not fit" if name else "no encoder fits"
    fix = "It needs numbered actions and an observation with numbers: check --env."
    raise InputError(f"{cause} the {world.name} world under these options. {fix}")


def _is_sensor(key: str, supply: TaskSupply, options: Options) -> bool:
    """An option that only changes the rules is left to whoever scores the agent."""
    others = {name: value for name, value in options.items() if name != key}
    try:
        usual = supply.world.read_options(others)
    except InputError:  # another option depends on it
        return True
    if usual == options:
        return False
    if _spaces(supply, usual) != _spaces(supply, options):
        return True
    world, task = supply.world, supply.task_of(0)
    has_same_rules = world.instance_key(task, 0, usual) == world.instance_key(task, 0, options)
    views = (_first_observation(world, task, each) for each in (usual, options))
    return has_same_rules and not data_equivalence(*views)  # as for the angle of the rays


def _first_observation(world: World, task: Task, options: Options) -> Any:
    with closing(make_sim(world, 1, options, task)) as sim:
        sim.load(0, task, 0)
        return sim.observe_slot(0)


def _spaces(supply: TaskSupply, options: Options) -> tuple[Any, Any]:
    with closing(make_sim(supply.world, 1, options, supply.task_of(0))) as sim:
        return sim.observation_space, sim.action_space
