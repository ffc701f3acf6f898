"""Reading `cmd:[--env KEY=VALUE]... PROGRAM ARGUMENTS`, and finding what it names."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from tiltyard.core import _redaction as redaction
from tiltyard.core._errors import InputError
from tiltyard.core._files import reading
from tiltyard.runtime._user_files import Bundle, bundle_module, bundle_script


@dataclass(frozen=True, slots=True, kw_only=True)
class Command:
    words: tuple[str, ...]
    folder: Path  # that it runs in
    env_options: dict[str, str]
    files: dict[int, Path]  # its code, by the place of the word that names it
    bundle: Bundle  # those of them that are scripts, which run on any machine

    def __str__(self) -> str:
        return redaction.redact_agent(redaction.COMMAND_PREFIX + shlex.join(self.words))

    def words_here(self) -> list[str]:
        """Return the words to run on this machine, naming copies of the scripts that it lacks."""
        words, carried = list(self.words), dict(self.bundle.files)
        for place, file in self.files.items():
            here = self.bundle.place(file) if file in carried else file
            if place == 0 or here != file or not self.folder.is_dir():
                words[place] = str(here)
        return words


def read_command(text: str, folder: Path) -> Command:
    words, options = _split(text)
    program = words[0]
    files = {0: folder / program} if os.sep in program else {}
    if shutil.which(files.get(0, program)) is None:
        raise InputError(f"{text}: {_explain_missing(program, folder)}")
    if 0 in files and (fault := _explain_first_line(_start_of(files[0]))):
        raise InputError(f"{text}: {program} cannot start, since {fault}")
    for place, word in enumerate(words[1:], 1):
        file = folder / word
        is_code = file.suffix.lower() in redaction.SCRIPT_SUFFIXES | redaction.COMPILED_SUFFIXES
        if os.path.isfile(file):  # noqa: PTH113 (which also takes words too long for a path)
            if is_code or _start_of(file).startswith(b"#!"):
                files[place] = file
        elif is_code and place == 1 and not files and not word.startswith("-") and " " not in word:
            raise InputError(f"{text}: there is no file {word!r} in {folder}. Check the path.")
    bundle = Bundle()
    if "-m" in words[1:-1] and Path(program).name.startswith("python"):
        name = words[words.index("-m") + 1]
        bundle = bundle_module(f"{name}.__main__", folder) or bundle
    for place, file in files.items():
        if b"\0" not in _start_of(file):
            files[place] = file.resolve()
            bundle |= bundle_script(files[place])
    return Command(
        words=tuple(words), folder=folder, env_options=options, files=files, bundle=bundle
    )


def _split(text: str) -> tuple[list[str], dict[str, str]]:
    try:
        words = shlex.split(text[len(redaction.COMMAND_PREFIX) :])
    except ValueError as error:
        raise InputError(f"{text}: {str(error).lower()}. Quote words as in a shell.") from None
    options = {}
    while words and words[0].partition("=")[0] == "--env":
        setting = words.pop(0).partition("=")[2] or (words.pop(0) if words else "")
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"{text}: write an option as --env KEY=VALUE, before the program.")
        options[key.strip()] = value.strip()
    if not words or "\0" in text:
        raise InputError(f"{text!r} names no program. Write it as in 'cmd:node agent.js'.")
    return [os.path.expanduser(word) for word in words], options  # noqa: PTH111


def _explain_missing(program: str, folder: Path) -> str:
    if not os.path.isfile(folder / program):  # noqa: PTH113
        if "=" in program:
            return f"no shell runs this. To set a variable, start with env {program}."
        return f"there is no program {program!r}. Check its name or path."
    if os.access(folder / program, os.X_OK):
        return f"{program!r} is not on the PATH. Write ./{program}."
    return f"{program!r} is not executable. Name its interpreter first, or use chmod +x."


def _explain_first_line(start: bytes) -> str | None:
    """Say why the system could not run a script, of which it would only say "not found"."""
    line = start.partition(b"\n")[0]
    if b"\0" in start:
        return None
    if not line.startswith(b"#!") or not (words := os.fsdecode(line[2:]).split()):
        return "it has no #! line. Add one, or name its interpreter first."
    if line.endswith(b"\r"):
        return "its lines end in CRLF. Save it with LF."
    needed = words[1] if words[0].endswith("/env") and len(words) == 2 else words[0]
    return None if shutil.which(needed) else f"there is no {needed}. Check its #! line."


def _start_of(file: Path) -> bytes:
    with reading(file), file.open("rb") as stream:
        return stream.read(1024)
