"""The text view: the room that the agent is in, and afterwards only what has changed."""

import re
from collections.abc import Collection
from textwrap import shorten
from typing import ClassVar, cast

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._errors import folded
from tiltyard.core._sim import Sim
from tiltyard.core._task import Task
from tiltyard.core._text import Actions, BadCallError, Expert, TextView, Tool, ToolCall
from tiltyard.core._world import Options
from tiltyard.worlds.household._camera.camera import Camera, own_body
from tiltyard.worlds.household._camera.positions import Positions
from tiltyard.worlds.household._clauses import ALLOWED
from tiltyard.worlds.household._explain import name_of
from tiltyard.worlds.household._hiding import explain_in_sight, hidden_flags
from tiltyard.worlds.household._knowledge import knowledge_of
from tiltyard.worlds.household._scene import SceneState, Violation
from tiltyard.worlds.household._sim import HouseholdSim
from tiltyard.worlds.household._task import HouseholdTask
from tiltyard.worlds.household._terms import Hiding
from tiltyard.worlds.household._text import rules, tools
from tiltyard.worlds.household._text.goal import named_conditions, pinned_nodes
from tiltyard.worlds.household._text.listing import Entry, Lister, pages, tokens_in
from tiltyard.worlds.household._text.names import Names, the
from tiltyard.worlds.household._verbs import VERBS, Act

SPARE_TURNS = 20  # for calls that take no step
# The most that each part of a text may take. The title and the goal share that of the aim.
AIM_TOKENS, TITLE_TOKENS, ROOMS_TOKENS, SIGHT_TOKENS, ANSWER_TOKENS = 270, 200, 35, 180, 200
MAX_MESSAGE_LENGTH = 400

_EYESIGHT = Hiding(hide_enclosed=True, hide_other_rooms=True)


class HouseholdView(TextView):
    """An observation has what is in sight. `describe` adds what the task lets any agent know."""

    env_options: ClassVar[Options] = {"text": False}

    def __init__(self, task: Task, options: Options) -> None:
        super().__init__(task, options)
        self._content: HouseholdTask = task.content
        self._dialect = options["dialect"] or self._content.dialect
        self._hiding = self._content.hiding_under(options)
        self.max_turns = (options["max_steps"] or self._content.max_steps) + SPARE_TURNS
        self._names = Names(self._content.graph, pinned_nodes(self._content.goal))
        self._goal = list(named_conditions(self._content.goal, self._names))
        self._lister = Lister(self._content.graph, self._names, self._content.goal.nodes())
        self._room: int | None = None
        self._told: set[Entry] | None = None  # what was in sight at the last observation
        self._taken: list[Act] = []

    def rules(self) -> str:
        lines = [f"{rules.COMMON} {rules.BY_DIALECT[self._dialect]}", rules.BY_HIDING[self._hiding]]
        title = _cut_to(" ".join(self._content.title.split()), TITLE_TOKENS)
        lines += [f"Task: {title}"] * bool(title)
        goal = [Entry("Goal", str(condition)) for condition in self._goal]
        summary = _summary(goal, AIM_TOKENS - tokens_in(title), tools.GOAL)
        lines.append(summary or "Goal: any step will do.")
        return "\n".join(lines)

    def tools(self) -> tuple[Tool, ...]:
        return tools.TOOLS

    def describe(self, sim: Sim, slot: int) -> str:
        own = cast(HouseholdSim, sim)
        scene, lines = own.scene(slot), []
        known, room = self._known(scene), scene.room(scene.agent)
        seen = known if self._hiding == _EYESIGHT else _visible(scene, _EYESIGHT)
        entries = self._lister.entries(scene, seen, seen)
        if self._told is None:
            lines.append(_summary(self._lister.room_entries(), ROOMS_TOKENS, tools.HOME))
        told = self._told if self._told and room == self._room else set()
        fresh = [entry for entry in entries if entry not in told or entry.is_held]
        self._room, self._told = room, set(entries)
        lines.append(self._whereabouts(scene))
        lines.append(
            _summary(fresh, SIGHT_TOKENS, tools.HOME if room is None else self._names[room])
        )
        met, steps = own.seen_to_be_met(slot), own.progress(slot).steps_left
        lines.append(f"Goal: {sum(met)} of {len(met)} met. Steps left: {steps}.")
        return "\n".join(filter(None, lines))

    def actions(self, sim: Sim, slot: int, call: ToolCall) -> Actions:
        own = cast(HouseholdSim, sim)
        scene = own.scene(slot)
        known = self._known(scene)
        if call.name == "describe":
            return self._answer(own, slot, known, **call.arguments)
        verb, names = tools.meaning_of(call)
        act = Act(verb, tuple(self._names.resolve(name, known, scene) for name in names))
        trial = scene.fork()
        trial.forbidden = self.options.get("forbid", "").upper()
        if failure := tools.approach_and_take(trial, act, known):
            raise BadCallError(self._explained(trial, *failure, known))
        deeds = [tools.phrase(v, [self._names[node] for node in ids]) for v, ids in trial.history]
        is_numbered = (self.options["actions"], self.options["view"]) == ("numbers", "full")
        for step in trial.history:
            self._taken.append(step)
            yield scene.number(step) if is_numbered else scene.spell(step)
        is_bare = verb == "OPEN" and _is_empty_container(scene, act.ids[0])
        return f"You {', then '.join(deeds)}." + " It is empty." * is_bare

    def picture(self, sim: Sim, slot: int, pixels: int) -> NDArray[np.uint8]:
        """Draw what is in sight. Poses are worked out only now, as few episodes need them."""
        scene = SceneState(self._content.graph, self._dialect)
        positions, agent = Positions(self._content.graph), scene.index[scene.agent]
        for act in self._taken:
            scene.attempt(act)
            positions.follow(scene, act)
        hidden = np.flatnonzero(hidden_flags(scene, _EYESIGHT)).tolist()
        hidden += own_body(positions, agent)
        camera = Camera(pixels, pixels)
        return camera.picture(positions, positions.poses[agent], "normal", hidden=hidden)

    def expert(self) -> Expert:
        from tiltyard.worlds.household._text.expert import HouseholdExpert

        return HouseholdExpert(self._goal)

    def _known(self, scene: SceneState) -> Collection[int]:
        """Return the nodes that the task does not hide now, having given each a name."""
        known = _visible(scene, self._hiding)
        self._names.learn(known)
        return known

    def _whereabouts(self, scene: SceneState) -> str:
        agent, names = scene.agent, self._names
        place = "no room" if self._room is None else the(names[self._room])
        posture = next((s.lower() for s in ("SITTING", "LYING") if scene.is_in_state(agent, s)), "")
        seats = [f"on {the(names[seat])}" for seat in scene.targets(agent, "ON")[:1] if posture]
        words = ["You are", posture, *seats, f"in {place}."]
        return " ".join(filter(None, words)) + " Your hands are empty." * (not scene.held())

    def _answer(
        self, sim: HouseholdSim, slot: int, known: Collection[int], things: str, page: int
    ) -> str:
        scene, lister, entries = sim.scene(slot), self._lister, []
        names = [name.strip() for name in things.split(",") if name.strip()] or [tools.HOME]
        for name in names:
            if folded(name) == tools.GOAL:
                pairs = zip(self._goal, sim.seen_to_be_met(slot), strict=True)
                entries += [Entry("Met" if is_met else "To do", str(c)) for c, is_met in pairs]
            elif folded(name) == tools.HOME:
                entries += lister.room_entries() + lister.entries(scene, known, known)
            elif nodes := self._names.matching(name, known):
                entries += lister.about(scene, nodes, known)
            elif len(names) == 1:
                raise BadCallError(self._names.unknown(name, known))
            else:
                entries.append(Entry("Not found", _cut_to(name, 10)))
        every = pages(entries, ANSWER_TOKENS)
        if page > len(every):
            raise BadCallError(f"The last page is {len(every)}.")
        more = f"\nThere is more on page {page + 1} of {len(every)}." * (page < len(every))
        return every[page - 1] + more or "You know of nothing there."

    def _explained(
        self, scene: SceneState, act: Act, violation: Violation, known: Collection[int]
    ) -> str:
        """Put the simulator's message in this view's names."""
        if violation.condition is ALLOWED:
            return f"{VERBS[act.verb].spelling} is forbidden: do without it."
        nodes, names = scene.start.nodes, self._names
        message = explain_in_sight(scene, act, violation, nodes.keys() - known)
        words = {name_of(nodes[node]): names.word(node) for node in known}
        words |= {name_of(nodes[node]): names[node] for node in act.ids}
        longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
        message = re.sub(
            rf"\bthe ({longest_first})\b(?: \((\d+)\))?",
            lambda found: the(names[int(found[2])] if found[2] else words[found[1]]),
            message,
        )
        message = message.replace("you is", "you are").replace("leave this step out", "go on")
        if violation.condition.reason == "affordance":
            message = re.sub(r"^\w+ does not work", "that does not work", message)
        return f"{message[0].upper()}{shorten(message[1:], MAX_MESSAGE_LENGTH)}."


def _visible(scene: SceneState, hiding: Hiding) -> Collection[int]:
    """Return nodes in the graph's order."""
    if not any(hiding):
        return scene.index
    return dict.fromkeys(scene.arrays.ids[~hidden_flags(scene, hiding)].tolist())


def _is_empty_container(scene: SceneState, node: int) -> bool:
    is_container = "HOLDS_THINGS" in knowledge_of(scene.start.nodes[node]).properties
    return is_container and not scene.sources("INSIDE", node)


def _summary(entries: list[Entry], tokens: int, things: str) -> str:
    first, *others = pages(entries, tokens)
    if not others:
        return first
    first, *_ = pages(sorted(entries, key=lambda entry: not entry.is_essential), tokens)
    return f'{first}\nFor the rest, describe "{things}".'


def _cut_to(text: str, tokens: int) -> str:
    text = text[: 8 * tokens]
    while tokens_in(text) > tokens:
        text = text[: len(text) * 9 // 10 - 3] + "..."
    return text
