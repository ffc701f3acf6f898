"""Writing a suite as one file for its world's original engine."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from tiltyard.animalai._order import is_order, order_path, write_order
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import atomic_path
from tiltyard.core._identity import hash_text
from tiltyard.core._registry import load_world
from tiltyard.core._source import read_text
from tiltyard.core._task import Task
from tiltyard.core._world import Pack, Packable
from tiltyard.tasks._seeds import has_random_parts
from tiltyard.tasks._sources import expand
from tiltyard.tasks._templates.suite import YAML_SUFFIXES

_MAX_PACK_BYTES = 2**30


def write_pack(
    sources: Iterable[Path],
    output: Path,
    *,
    world: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    split: str | None = None,
) -> Pack:
    """Write the config and its order, in place of an earlier pair of ours, if any."""
    if output.suffix.lower() not in YAML_SUFFIXES:
        raise InputError(Problem("a config is YAML. Name a file that ends in .yaml.", output))
    _check_ours(output, _is_pack)
    _check_ours(order_path(output), is_order)
    sources = list(sources)
    if output.exists() and any(source.exists() and output.samefile(source) for source in sources):
        raise InputError(Problem("this is also a source. Name another file with -o.", output))
    found = expand(sources, world=world, sample=sample, seed=seed, split=split)
    # An earlier pack may lie in a folder among the sources.
    tasks = [task for origin, task in found if not (output.exists() and output.samefile(origin))]
    worlds = sorted({task.world for task in tasks})
    if len(worlds) != 1:
        held = f"tasks of {' and '.join(worlds)}" if worlds else "only the output itself"
        raise InputError(f"the sources hold {held}. Name tasks of one world.")
    packer = load_world(worlds[0])
    if not isinstance(packer, Packable):
        raise InputError(f"the {packer.name} world has no file for many tasks. Use the folder.")
    pack = packer.pack(tasks)
    pack.warnings.extend(_lost_seeds(tasks))
    with atomic_path(output) as config, atomic_path(order_path(output)) as order:
        config.write_bytes(f"{_signature(pack.text)}\n{pack.text}".encode())
        order.write_bytes(write_order(tasks, pack.arenas).encode())
    return pack


def _lost_seeds(tasks: list[Task]) -> Iterator[Problem]:
    options = load_world(tasks[0].world).read_options({})
    count = sum(task.seed is not None and has_random_parts(task, options) for task in tasks)
    if count:
        cause = f"the suite's seeds fix the random parts of {count:,} of these tasks only here."
        fix = "Another engine draws its own, which may be impossible. Use choices instead."
        yield Problem(f"{cause} {fix}")


def _signature(text: str) -> str:
    return f"# Written by tiltyard pack, format 1, checksum {hash_text(text)}"


def _is_pack(path: Path) -> bool:
    first, _, rest = read_text(path, max_bytes=_MAX_PACK_BYTES).partition("\n")
    return first == _signature(rest)


def _check_ours(path: Path, is_ours: Callable[[Path], bool]) -> None:
    if path.is_symlink() or (path.exists() and not (path.is_file() and is_ours(path))):
        cause = "`tiltyard pack` did not write this, or it has been edited since."
        raise InputError(Problem(f"{cause} Move it away, or name another file with -o.", path))
