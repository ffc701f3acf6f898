"""Telling whose fault an exception is: the agent's, the world's, or nobody's (Ctrl-C)."""

import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tiltyard.core._errors import InputError
from tiltyard.core._redaction import hide_secrets
from tiltyard.core._task import Task
from tiltyard.runtime._user_files import COPY_NAME, Bundle

MAX_MESSAGE_LENGTH = 500

_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"
_STANDARD_LIBRARY = f"{Path(traceback.__file__).parent}{os.sep}"
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class AgentError(Exception):
    """The agent failed. That costs one episode, and the message says what the agent did."""


class AgentTimeoutError(AgentError):
    """The agent ran out of time, so a longer time-out plays the episode again."""


class WorldError(Exception):
    """A world's code failed. That says nothing about the task or the agent, so is never stored."""


class SetupError(InputError):
    """A worker lacks what an agent needs. That stops the work, and is never stored as a result."""


def out_of_time(allowance_s: float, hint: str = "") -> AgentError:
    fix = f"{hint} If it is only slow, raise --timeout.".lstrip()
    return AgentTimeoutError(f"timed out after {allowance_s:g} s. {fix}")


def left_behind(agent: str, fault: str) -> SetupError:
    return SetupError(
        f"the agent {agent} {fault}. It plays from a copy of its code, as the original files are "
        "changed or not on this machine. Data files and libraries do not travel: put them on "
        "every worker, and open data by an absolute path."
    )


def check_setup(error: BaseException, agent: str, bundle: Bundle) -> None:
    """Do not blame an agent for a file or library that stayed behind on the user's machine."""
    # Libraries that cannot find a file often raise something else, but name the path.
    is_lacking = isinstance(error, FileNotFoundError | ImportError) or COPY_NAME in str(error)
    if is_lacking and not bundle.is_here():
        raise left_behind(agent, f"raised {describe(error)}") from None


@contextmanager
def blaming_the_world(task: Task) -> Iterator[None]:
    try:
        yield
    except (InputError, AgentError, WorldError):
        raise
    except Exception as error:
        pass_on_interrupt(error)
        cause = f"the {task.world} world failed on {task.name} with {describe(error)}."
        raise WorldError(f"{cause} Please report this fault, with the task.") from error


def pass_on_interrupt(error: BaseException) -> None:
    """Raise Ctrl-C again if it lies behind `error`. Numba turns it into a SystemError."""
    link: BaseException | None = error
    while link is not None:
        if isinstance(link, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        link = link.__context__


def describe(error: BaseException) -> str:
    """Return an exception's kind, message and place, the same in every process."""
    text = tidy(f"{type(error).__name__}: {error}").removesuffix(":")
    frames = [f for f in traceback.extract_tb(error.__traceback__) if "<frozen" not in f.filename]
    theirs = [frame for frame in frames if not frame.filename.startswith(_PACKAGE)]
    written = [frame for frame in theirs if not is_installed(frame.filename)]
    if isinstance(error, SyntaxError | ImportError) and not written:
        return text
    frame = (written or theirs or frames)[-1]
    return f"{text} ({Path(frame.filename).name}:{frame.lineno})"


def tidy(text: str) -> str:
    """Return one short line that any file can hold, without memory addresses or keys."""
    line = " ".join(_ADDRESS.sub("", hide_secrets(text[: 10 * MAX_MESSAGE_LENGTH])).split())
    line = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
    return line if len(line) <= MAX_MESSAGE_LENGTH else f"{line[:MAX_MESSAGE_LENGTH]}..."


def is_installed(file: str) -> bool:
    """Tell whether a source file is Python's, a library's or ours, rather than the user's own."""
    is_library = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return is_library or file.startswith((_PACKAGE, _STANDARD_LIBRARY))
