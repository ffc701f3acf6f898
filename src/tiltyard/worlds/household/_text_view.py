"""What an agent sees, in words, for language models."""

import string
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gymnasium import spaces

from tiltyard.worlds.household._episode import Episode
from tiltyard.worlds.household._terms import HANDS, PASSAGE_CLASSES, STATES, STRUCTURE_CLASSES

MAX_LENGTH = 400_000

_CHARACTERS = string.printable
_PRINTABLE = {code: " " for code in range(128) if chr(code) not in _CHARACTERS}
_GO_WITHOUT_SAYING = ("CLEAN", "PLUGGED_IN")


def text_space(max_length: int = MAX_LENGTH) -> spaces.Text:
    return spaces.Text(max_length, min_length=0, charset=_CHARACTERS)


def describe(episode: Episode, seen: dict[str, Any]) -> str:
    """Word the arrays `seen`, so that the text hides whatever they hide."""
    text = "\n".join([*_task_lines(episode), "", *_scene_lines(episode, seen)])
    return text.encode("ascii", "backslashreplace").decode().translate(_PRINTABLE)[:MAX_LENGTH]


def _task_lines(episode: Episode) -> Iterator[str]:
    chore, simulation = episode.chore, episode.simulation

    def related(relation: str) -> str:
        nodes = map(chore.graph.nodes.__getitem__, simulation.targets(simulation.agent, relation))
        return ", ".join(map(str, nodes)) or "nothing"

    if chore.title:
        yield f"Task: {chore.title}"
    yield "Goal:"
    for condition, is_met in zip(chore.goal.conditions, episode.met, strict=True):
        yield f"- {condition.text} ({'met' if is_met else 'not met'})"
    if episode.steps:
        outcome = f"failed: {episode.message}" if episode.reason else "succeeded"
        yield f"Last step: {episode.last_step} {outcome}"
    yield f"Steps left: {episode.max_steps - episode.steps}"
    posture = [s.lower() for s in ("SITTING", "LYING") if s in simulation.states(simulation.agent)]
    yield f"You are {posture[0] if posture else 'standing'} in {related('INSIDE')}."
    yield "Right hand: {}. Left hand: {}.".format(*map(related, HANDS))


def _scene_lines(episode: Episode, seen: dict[str, Any]) -> Iterator[str]:
    simulation, named = episode.simulation, set(episode.chore.goal.nodes())
    nodes = list(episode.chore.graph.nodes.values())
    marks = {
        word.lower(): simulation.targets(simulation.agent, word) for word in ("CLOSE", "FACING")
    }
    columns = (
        seen[name][: len(nodes)].tolist() for name in ("id", "room", "on", "inside", "states")
    )
    by_room: dict[int, list[str]] = defaultdict(list)
    for node, shown, room, on, inside, states in zip(nodes, *columns, strict=True):
        sides = simulation.targets(node.id, "BETWEEN") if node.class_name in PASSAGE_CLASSES else []
        is_dull = node.class_name in STRUCTURE_CLASSES and node.id not in named and not sides
        if shown < 0 or is_dull or node.is_room or node.id == simulation.agent:
            continue
        facts = [s for s, is_so in zip(STATES, states, strict=True) if is_so]
        facts = [state for state in facts if state not in _GO_WITHOUT_SAYING]
        facts += [f"{how} {nodes[n]}" for how, n in (("on", on), ("in", inside)) if n >= 0]
        if sides:
            facts.append("between " + " and ".join(str(simulation.start.nodes[n]) for n in sides))
        facts += [word for word, marked in marks.items() if node.id in marked]
        by_room[room].append(f"- {node}{': ' if facts else ''}{', '.join(facts)}")
    for place, node in enumerate(nodes):
        if node.is_room:
            yield f"Room {node}"
            yield from by_room[place]
    if by_room[-1]:
        yield from ("In no room", *by_room[-1])
