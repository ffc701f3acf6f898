"""Content hashes and the seeds derived from them."""

import hashlib
import json

from tiltyard.core._yaml import Mapping, Node, Scalar, Sequence

ID_LENGTH = 16


def hash_text(text: str) -> str:
    """Return an id of 16 hexadecimal digits, which is the same on any machine.

    Args:
        text: A task, spelt in one fixed way.
    """
    return hash_bytes(text.encode())


def hash_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:ID_LENGTH]


def content_id(node: Node) -> str:
    """Hash what a YAML tree means: layout, comments, key order and `1` or `1.0` do not count."""
    return hash_text(canonical(node))


def canonical(node: Node) -> str:
    """Spell a tree in the one way that `content_id` hashes. Stored ids depend on it."""
    tag = f"{node.tag} " if node.tag else ""
    match node:
        case Sequence():
            return f"{tag}[{','.join(map(canonical, node.items))}]"
        case Mapping():
            pairs = sorted(node.pairs, key=lambda pair: pair[0].text)
            body = ",".join(f"{json.dumps(key.text)}:{canonical(value)}" for key, value in pairs)
            return f"{tag}{{{body}}}"
        case Scalar():
            value = node.value
            # Twelve digits, so that 0.1 x 3 is 0.3; adding zero turns -0.0 into 0.0.
            return tag + (f"{value + 0.0:.12g}" if isinstance(value, float) else json.dumps(value))


def derive_seed(*parts: str | int) -> int:
    """Return a 31-bit seed that depends on these parts alone, on any machine."""
    digest = hashlib.sha256(json.dumps(parts).encode()).digest()
    return int.from_bytes(digest[:4], "big") >> 1
