"""A task that is a YAML or JSON mapping, read with a line number for each fault."""

from collections.abc import Mapping
from typing import Any

from tiltyard.core import _yaml as yaml
from tiltyard.core._errors import InputError, Problem, key_faults, plain_key
from tiltyard.core._options import Option
from tiltyard.core._source import Source


def read_fields(source: Source, kinds: Mapping[str, Option]) -> dict[str, Any]:
    """Return a value for each key of `kinds`, or raise all of the file's problems.

    A kind is a `Number`, `Switch` or `Choice`, or any object with a `default` and a
    `read(name, value)` that checks plain data. The key `world` is allowed too. Any other key is
    an error that names the nearest of `kinds`.
    """
    root = source.yaml
    if not isinstance(root, yaml.Mapping):
        message = f"this is not a mapping. Write one, with the keys {', '.join(kinds)}."
        raise InputError(Problem(message, source.path, root.line))
    names = {name.casefold(): name for name in kinds}
    fields = {name: kind.default for name, kind in kinds.items()}
    keys = [] if source.is_stored else [key.text for key, _ in root.pairs]
    faults = dict(key_faults(keys, [*kinds, "world"], allows_others=False))
    problems = []
    for key, node in root.pairs:
        word = plain_key(key.text)
        try:
            if key.text in faults:
                raise InputError(faults[key.text])
            if word in names and not yaml.is_null(node):
                name = names[word]
                fields[name] = kinds[name].read(name, yaml.PlainData(node).value)
        except InputError as error:
            problems.append(Problem(str(error), source.path, key.line))
    if problems:
        raise InputError(*problems)
    return fields
