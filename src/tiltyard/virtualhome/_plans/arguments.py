"""A step's objects as a flat list of words, in which a name may or may not have its node's id."""

from collections.abc import Sequence
from dataclasses import replace

from tiltyard.worlds.household._goal import split_name
from tiltyard.worlds.household._program import Program, Ref, make_ref

_NO_NUMBER = -1  # until `with_bare_names` has seen the whole program


def listed_refs(words: Sequence[str]) -> tuple[Ref, ...]:
    """Read `cup, 7, sink, 42`, `cup.7, sink.42` or `cup, sink`."""
    refs: list[Ref] = []
    for word in filter(None, map(str.strip, words)):
        if word.lstrip("-").replace(".", "").isdecimal():
            has_name = bool(refs) and refs[-1].number == _NO_NUMBER
            refs.append(make_ref(refs.pop().name if has_name else "", word))
        else:
            name, node = split_name(word)
            refs.append(Ref(make_ref(name, "1").name, _NO_NUMBER if node is None else node))
    return tuple(refs)


def with_bare_names(program: Program) -> Program:
    """If some names have no number, give those the label 1 and take the others' as ids.

    A bare name is the same object as the first of its class that has an id.
    """
    refs = [ref for step in program.steps for ref in step.refs]
    if all(ref.number != _NO_NUMBER for ref in refs):
        return program
    pinned = {
        ref: Ref(ref.name, ref.number, ref.number if ref.node_id is None else ref.node_id)
        for ref in refs
        if ref.number != _NO_NUMBER
    }
    first = {ref.name: ref for ref in reversed(pinned.values())}

    def settled(ref: Ref) -> Ref:
        return pinned.get(ref) or first.get(ref.name) or Ref(ref.name, 1)

    steps = (replace(step, refs=tuple(map(settled, step.refs))) for step in program.steps)
    return replace(program, steps=tuple(steps), has_bare_names=True)
