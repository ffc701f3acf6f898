"""How every page is rendered and written: one HTML file that works offline."""

import base64
import hashlib
import json
import shlex
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tiltyard.core._errors import plural
from tiltyard.core._files import atomic_path, check_ours
from tiltyard.core._redaction import redact, redact_agent, redact_command

_ASSETS = Path(__file__).with_name("assets")
_SIGNATURE = b'<meta name="generator" content="Tiltyard">'


def claim(path: Path) -> Path:
    """Return the path if a page may be written there: it is free, or holds one of ours."""
    check_ours(path, _is_ours, "Move it away, or name another with `tiltyard report DIR -o FILE`.")
    return path


def write_page(
    path: Path,
    template: str,
    content: Mapping[str, Any],
    *,
    scripts: Sequence[str],
    styles: Sequence[str] = (),
    assets: Path = _ASSETS,
) -> Path:
    """Fill in a template that extends `base.html.jinja`. All are files in `assets` or in ours."""
    environment, loader = _templates(assets)
    style, script = (
        "\n".join(loader.get_source(environment, name)[0] for name in names)
        for names in (["report.css", *styles], scripts)
    )
    policy = (
        f"default-src 'none'; style-src {_fingerprint(style)}; script-src {_fingerprint(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    page = environment.get_template(template).render(
        style=style, script=script, policy=policy, **content
    )
    with atomic_path(claim(path)) as scratch:
        # A file name that is not valid Unicode must not cost the whole page.
        scratch.write_bytes(page.encode(errors="replace"))
    return path


@cache
def _templates(assets: Path) -> tuple[Environment, FileSystemLoader]:
    """Kept for the process, since compiling the templates takes longer than filling them in."""
    loader = FileSystemLoader([assets, _ASSETS])
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": _percent,
        "count": _count,
        "plain": _plain,
        "shell": _shell,
        "redact": redact,
    }
    return environment, loader


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return _SIGNATURE in file.read(1024)


def _fingerprint(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _percent(fraction: float, places: int = 0) -> str:
    """Spell a fraction as a number of percent. Only none and all may read as 0 and 100."""
    text = f"{100 * fraction:.{places}f}"
    if 1e-9 < fraction < 1 - 1e-9 and float(text) in (0, 100):
        least = 10**-places
        return f"<{least:g}" if fraction < 0.5 else f">{100 - least:g}"
    return text


def _count(number: int, noun: str = "") -> str:
    return plural(number, noun) if noun else f"{number:,}"


def _plain(value: Any) -> str:
    """Spell a stored setting for reading."""
    if value is None or value in ([], {}):
        return "none"
    if isinstance(value, Mapping):
        return ", ".join(
            f"{key} ({_plain(v)})" if isinstance(v, Mapping) and v else f"{key} {_plain(v)}"
            for key, v in value.items()
        )
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return redact(value) if isinstance(value, str) else json.dumps(value)


def _shell(command: str | list[str]) -> str:
    words = command.split() if isinstance(command, str) else command
    return shlex.join(redact_command(words))


def redact_facts(facts: Any) -> Any:
    """Hide keys and absolute paths throughout JSON data."""
    if isinstance(facts, Mapping):
        return {
            redact(key): redact_command(value or ()) if key == "command" else redact_facts(value)
            for key, value in facts.items()
        }
    if isinstance(facts, list):
        return [redact_facts(value) for value in facts]
    return redact(redact_agent(facts)) if isinstance(facts, str) else facts
