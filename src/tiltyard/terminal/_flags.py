"""Flags that several commands share, declared once so that each means the same everywhere."""

import argparse
import inspect
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

from tiltyard.core._agent import DEFAULT_TIMEOUT_S
from tiltyard.core._errors import InputError
from tiltyard.core._options import Number, Option, Seconds
from tiltyard.runtime._executor import Workers, choose_workers
from tiltyard.training import DEVICES

_WORLD_OPTION = (
    "an option of the environment, such as decisionPeriod=5, or WORLD.KEY=VALUE for one world of "
    "several"
)

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Handler: TypeAlias = Callable[[argparse.Namespace], int]
Flags: TypeAlias = "argparse._ActionsContainer"  # a parser, or a group of its flags


def flag_type(kind: Option) -> Callable[[str], Any]:
    """Return an argument type that checks a flag as a keyword or a file's field is checked."""

    def read(text: str) -> Any:
        try:
            return kind.read("its value", text)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return read


def at_least(lowest: int) -> Callable[[str], int]:
    return flag_type(Number(None, lowest))


_SECONDS, _PIXELS = flag_type(Seconds(None)), flag_type(Number(None, 64, 2048))


def add_command(
    commands: Commands, name: str, handler: Handler, summary: str, description: str, **settings: Any
) -> argparse.ArgumentParser:
    """Add a command whose handler takes the parsed arguments and returns the exit status."""
    parser = commands.add_parser(name, help=summary, description=description, **settings)
    parser.set_defaults(handler=handler, refuse=parser.error)
    return parser


def add_switch(parser: Flags, flag: str, meaning: str) -> None:
    parser.add_argument(flag, action="store_true", help=meaning)


def add_path(parser: Flags, name: str, metavar: str, meaning: str, **settings: Any) -> None:
    parser.add_argument(name, type=Path, metavar=metavar, help=meaning, **settings)


def add_count(
    parser: Flags,
    name: str,
    meaning: str,
    default: int | None = None,
    *,
    lowest: int = 1,
    metavar: str = "N",
) -> None:
    meaning = meaning if default is None else f"{meaning} ({default:,})"
    parser.add_argument(name, type=at_least(lowest), default=default, metavar=metavar, help=meaning)


def add_choice(
    parser: Flags, name: str, words: Sequence[str], meaning: str, default: str = "", **settings: Any
) -> None:
    if default:
        meaning, settings["default"] = f"{meaning} ({default})", default
    parser.add_argument(name, type=str.lower, choices=words, help=meaning, **settings)


def add_output(parser: Flags, metavar: str, meaning: str, **settings: Any) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar=metavar, help=meaning, **settings)


def add_sources(parser: Flags, *, sampled: bool = True) -> None:
    add_path(parser, "sources", "SOURCE", "a family, template, task file or folder", nargs="+")
    if sampled:
        add_sample(parser)
    add_split(parser)
    add_difficulty(parser)


def add_sample(parser: Flags) -> None:
    add_count(parser, "--sample", "tasks from each family (50) or template (all)")


def add_task_flags(parser: Flags) -> None:
    """Add the flags that settle how tasks are read and played."""
    add_world(parser)
    add_seed(parser)
    add_env(parser)


def add_proof_flags(parser: Flags) -> None:
    add_task_flags(parser)
    add_budget(parser)
    add_workers(parser)


def keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the flags under the names of the keywords, for `Request.read`."""
    flags = vars(arguments)
    prove = False if flags.get("no_prove") else None
    return flags | {"agents": flags.get("agent"), "prove": prove}


def keywords_for(
    function: Callable[..., object], arguments: argparse.Namespace, *more: str
) -> dict[str, Any]:
    """Return the flags that a function names as keywords, and `more`. Progress bars are on."""
    given = vars(arguments) | {"env": dict(getattr(arguments, "env", ())), "progress": True}
    names = (*inspect.signature(function).parameters, *more)
    return {name: given[name] for name in names if name in given}


def add_world(parser: Flags, meaning: str = "the tasks' world (detected from each file)") -> None:
    parser.add_argument("--world", help=meaning)


def add_split(
    parser: Flags,
    meaning: str = "take only a fixed four fifths (train) or one fifth (test) of the tasks, by id",
    words: Sequence[str] = ("train", "test"),
) -> None:
    add_choice(parser, "--split", words, meaning)


def add_difficulty(parser: Flags) -> None:
    parser.add_argument(
        "--difficulty", metavar="D", help="for a family: 1 to 10, or a range such as 3-6 (1-10)"
    )


def add_seed(parser: Flags, *, otherwise: str | None = None) -> None:
    """Add `--seed`. It is 0 by default, or None if `otherwise` names what then stands in."""
    parser.add_argument(
        "--seed",
        type=at_least(0),
        default=None if otherwise else 0,
        metavar="N",
        help=f"for all that is random ({otherwise or 0})",
    )


def add_seeds(parser: Flags, default: int, meaning: str) -> None:
    add_count(parser, "--seeds", meaning, default)


def add_env(parser: Flags, meaning: str = _WORLD_OPTION) -> None:
    """Add `--env`, which gives a list of pairs."""
    parser.add_argument(
        "--env",
        type=_key_and_value,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"{meaning}; may be repeated",
    )


def add_budget(
    parser: Flags,
    spellings: Sequence[str] = ("--budget", "--proof-budget"),
    meaning: str = "search nodes for each proof: more is slower and leaves fewer tasks unknown",
) -> None:
    parser.add_argument(*spellings, type=at_least(1), metavar="NODES", help=meaning)


def add_no_prove(parser: Flags) -> None:
    add_switch(parser, "--no-prove", "skip the proofs, so that impossible tasks count too")


def add_labels(parser: Flags) -> None:
    add_path(parser, "--labels", "FILE.csv", "more labels; the first column names tasks")


def add_agent(parser: Flags, *, is_single: bool = False) -> None:
    """Add `--agent` for agents that are to play. It gives a list, so that a second is noticed."""
    forms = "a built-in name, a trained folder, file.py:NAME, module:NAME, cmd:PROGRAM or llm:MODEL"
    parser.add_argument(
        "-a",
        "--agent",
        action="append",
        required=is_single,
        metavar="[NAME=]AGENT",
        help=forms if is_single else f"{forms}; may be repeated",
    )


def add_agent_name(parser: Flags, meaning: str, **settings: Any) -> None:
    """Add `--agent` for the name under which results are stored."""
    parser.add_argument("-a", "--agent", metavar="NAME", help=meaning, **settings)


def add_episodes(parser: Flags, meaning: str) -> None:
    add_count(parser, "--episodes", meaning)


def add_timeout(
    parser: Flags,
    meaning: str = "your agent's own time in one episode, or a model's server's for one reply",
    usual_s: float = DEFAULT_TIMEOUT_S,
) -> None:
    """Add `--timeout`, which is None unless it is given."""
    parser.add_argument(
        "--timeout", type=_SECONDS, metavar="SECONDS", help=f"{meaning} ({usual_s:g})"
    )


def add_retry(parser: Flags) -> None:
    add_switch(
        parser,
        "--retry-errors",
        "on resuming, play again the episodes that ended in the agent's error",
    )


def add_local_workers(parser: Flags) -> None:
    add_count(parser, "--workers", "processes that work at once", 1)


def add_workers(parser: Flags) -> None:
    add_local_workers(parser)
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="use the workers of this dask scheduler instead, such as tcp://127.0.0.1:8786",
    )


def add_concurrency(parser: Flags) -> None:
    add_count(parser, "--concurrency", "episodes at once, of llm: agents and `async def act` (1)")
    add_count(parser, "--max-tokens-total", "stop once llm: agents have used so many tokens in all")


def workers_from(arguments: argparse.Namespace) -> Workers:
    return choose_workers(arguments.workers, arguments.scheduler)


def add_device(parser: Flags) -> None:
    add_choice(
        parser,
        "--device",
        DEVICES,
        "where the network learns; auto takes a GPU if there is one",
        "auto",
    )


def add_training_steps(parser: Flags, meaning: str) -> None:
    add_count(parser, "--steps", meaning)


def add_save_every(parser: Flags, default: int, meaning: str) -> None:
    add_count(parser, "--save-every", meaning, default)


def add_first_person(parser: Flags) -> None:
    add_switch(parser, "--first-person", "add what the agent sees")


def add_json(parser: Flags, meaning: str) -> None:
    add_switch(parser, "--json", f"print JSON Lines: {meaning}")


def add_size(parser: Flags, meaning: str) -> None:
    parser.add_argument("--size", type=_PIXELS, metavar="PIXELS", help=f"the width {meaning}")


def _key_and_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise argparse.ArgumentTypeError(f"write {text!r} as KEY=VALUE")
    return key.strip(), value.strip()


def add_group(
    commands: Commands, name: str, summary: str, package: str = "", modules: Sequence[str] = ()
) -> Commands:
    """Add a command with the verbs of these modules of a package. Return it, to add more."""
    group = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )
    verbs = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in modules:
        import_module(f"{package}.{module}").add_commands(verbs)
    return verbs
