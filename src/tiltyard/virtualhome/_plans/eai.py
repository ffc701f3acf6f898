"""The verdicts of Embodied Agent Interface's (EAI's) own evaluator, and its summary of them.

This follows its action sequencing at commit 531c62f, bugs included, since only then can a figure
be compared with its leaderboard. docs/household-eai.md lists the bugs.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from tiltyard.core._errors import InputError, plural
from tiltyard.runtime._user_files import TextFile
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._eai import EAI_DIALECT, EaiTask
from tiltyard.worlds.household._goal import read_goal
from tiltyard.worlds.household._graph import Graph, parse_final_graph, parse_graph
from tiltyard.worlds.household._program import parse_program
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._verbs import VERBS, Act

CACHED_TASKS = 16
GOAL_KINDS = ("state", "relation", "action")

_STEP = re.compile(r'"(\w++)" ?: ?(?=\[[^\]])')  # up to the list, which must not be `[]`
_ARITIES = {
    **{name: v.arity for name, v in VERBS.items() if name not in ("PLUGIN", "PLUGOUT", "RELEASE")},
    **dict.fromkeys(("LOOKAT_SHORT", "LOOKAT_MEDIUM", "LOOKAT_LONG"), 1),
}
_REDUNDANT = ("wrong_state", "still_on", "unplugged", "already_grabbed")
_REDUNDANT_POSTURES = (("SIT", "seated"), ("LIE", "seated"), ("STANDUP", "not_seated"))
_AFFORDANCE = ("affordance", "container_closed", "other_room")
_SUMMARY_KEYS = {
    "parsing error": "parsing",
    "hallucination error": "hallucination",
    "parameter error": "predicate_argument_number",
    "wrong_temporal_order": "wrong_order",
    "missing_step": "missing_step",
    "affordance_error": "affordance_error",
}

Status = Literal["judged", "equals_gold", "task_dropped", "crash", "no_output", "no_task"]


class _Step(NamedTuple):
    verb: str  # as written
    words: tuple[str, ...]  # a class and an id for each object


@dataclass(frozen=True, slots=True)
class EaiCase:
    """What a worker needs to judge the plans of one task, as far as the checkout has it."""

    goal: str | None = None  # as JSON, so that the case can be a key
    graphs: TextFile | None = None
    gold: TextFile | None = None

    @classmethod
    def of(cls, task: EaiTask | None, send: Callable[[TextFile], TextFile]) -> "EaiCase":
        if task is None or task.graphs is None or task.gold is None:
            return cls()
        goal = json.dumps(task.goal) if task.goal else None
        return cls(goal, send(TextFile(task.graphs)), send(TextFile(task.gold)))


@dataclass(frozen=True, slots=True, kw_only=True)
class EaiVerdict:
    status: Status = "judged"
    error: str | None = None
    step: int | None = None  # where the run stopped. Like `skipped`, from 1, among EAI's steps
    skipped: Sequence[int] = ()
    goals_met: Sequence[int] = (0, 0, 0)  # by GOAL_KINDS
    goals_total: Sequence[int] = (0, 0, 0)
    is_invalid_json: bool = False

    def row(self) -> dict[str, Any]:
        """Return the fields `eai` and `eai_details`."""
        if self.status not in ("judged", "equals_gold"):
            return {"eai": None, "eai_details": {"status": self.status}}
        was_run = self.status == "judged" and (self.error is None or self.step is not None)
        goal_met = was_run and list(self.goals_met) == list(self.goals_total)
        lists = {key: list(getattr(self, key)) for key in ("skipped", "goals_met", "goals_total")}
        return {
            "eai": {"executable": self.error is None, "error": self.error, "goal_met": goal_met},
            "eai_details": {"status": self.status, "step": self.step, **lists},
        }


class _CrashError(Exception):
    """EAI's evaluator would stop with an exception here."""


class EaiEvaluator:
    """Judges the outputs for any task, and keeps the latest few tasks loaded."""

    def __init__(self) -> None:
        self._judge = lru_cache(CACHED_TASKS)(_TaskJudge)

    def verdict(self, case: EaiCase, output: Any, warnings: list[str]) -> EaiVerdict:
        try:
            if case.graphs and case.gold:
                return self._judge(case.goal, case.graphs, case.gold).judge(output)
        except InputError as error:
            warnings.append(f"EAI's verdict is left out: {error.problems[0]}")
        return EaiVerdict(status="no_task")


class _TaskJudge:
    def __init__(self, goal: str | None, graphs: TextFile, gold: TextFile) -> None:
        text, path = graphs.text(), graphs.path
        start = parse_graph(text, path)
        self._listed = _listed_objects(start, parse_final_graph(text, path))
        self._gold = _gold_steps(gold)
        conditions = read_goal(json.loads(goal), start, load_catalogue()).conditions if goal else ()
        self._goals = [[each for each in conditions if each.kind == kind] for kind in GOAL_KINDS]
        self._scene = SceneState(start, EAI_DIALECT)

    def judge(self, output: Any) -> EaiVerdict:
        _, relations, _ = totals = [len(goals) for goals in self._goals]
        if relations > 1:
            return EaiVerdict(status="task_dropped")
        if not isinstance(output, str):
            return EaiVerdict(status="no_output")
        try:
            return replace(self._judge(output), goals_total=totals)
        except _CrashError:
            return EaiVerdict(status="crash")

    def _judge(self, output: str) -> EaiVerdict:
        try:
            steps = list(_scan(output))
        except (ValueError, RecursionError):
            return EaiVerdict(error="parsing error", is_invalid_json=True)
        if not steps or any(len(words) % 2 for _, words in steps):
            return EaiVerdict(error="parsing error")
        for verb, words in steps:
            objects = zip(words[::2], words[1::2], strict=True)
            if verb.upper() not in _ARITIES or not self._listed.issuperset(objects):
                return EaiVerdict(error="hallucination error")
        for verb, words in steps:
            if verb not in _ARITIES:
                raise _CrashError
            if len(words) != 2 * _ARITIES[verb]:
                return EaiVerdict(error="parameter error")
        return EaiVerdict(status="equals_gold") if steps == self._gold else self._run(steps)

    def _run(self, steps: list[_Step]) -> EaiVerdict:
        self._scene.undo()
        done: list[str] = []
        skipped: list[int] = []
        for number, (verb, words) in enumerate(steps, 1):
            failure = self._take(verb, tuple(map(int, words[1::2])))
            if failure is None:
                done.append(verb)
            elif failure[0] in _REDUNDANT or (verb, failure[0]) in _REDUNDANT_POSTURES:
                skipped.append(number)
            else:
                met = self._count_met(done)  # first, since sorting the failure undoes the run
                error = self._sort(*failure)
                return EaiVerdict(error=error, step=number, skipped=skipped, goals_met=met)
        return EaiVerdict(skipped=skipped, goals_met=self._count_met(done))

    def _take(self, verb: str, ids: tuple[int, ...]) -> tuple[str, int] | None:
        """Take a step under EAI's variant of v2, or return the reason and the node it is about."""
        scene = self._scene
        if verb in ("LOOKAT_SHORT", "LOOKAT_LONG"):
            raise _CrashError
        violation = scene.attempt(Act(verb.removesuffix("_MEDIUM"), ids))
        if violation is None:
            is_hidden = verb == "WATCH" and scene.enclosure(ids[0]) is not None
            return ("enclosed", ids[0]) if is_hidden else None  # Watch has changed nothing
        reason, node = violation.condition.reason, violation.node
        if verb == "PUTOBJBACK":
            if reason == "no_origin":
                raise _CrashError
            return None
        if (verb, reason) == ("FIND", "not_near"):  # so it is on the body, or the agent is seated
            is_body_part = "BODY_PART" in scene.start.nodes[node].properties
            if not (is_body_part or scene.is_related(node, "ON", scene.agent)):
                return "seated", scene.agent
        return reason, node

    def _sort(self, reason: str, node: int) -> str:
        """A step is in the wrong order if what it lacks, or EAI's proxy for that, held before."""
        if reason in _AFFORDANCE:
            return "affordance_error"
        scene, agent = self._scene, self._scene.agent
        facts: set[str] = set()
        for mark in range(scene.mark(), -1, -1):
            scene.undo(mark)
            now = {
                "not_near": scene.is_related(agent, "CLOSE", node),
                "not_facing": scene.is_related(agent, "FACING", node),
                "not_held": scene.is_related(agent, "HOLDS", node),
                "hands_full": not scene.held(),
                "hands_empty": bool(scene.held()),
                "not_worn": scene.is_related(node, "ON", agent),
                "enclosed": scene.is_in_state(node, "OPEN"),
                "not_seated": scene.is_in_state(agent, "LYING"),
                "sitting": not scene.is_in_state(agent, "SITTING"),
                "lying": not scene.is_in_state(agent, "LYING"),
            }
            facts.update(obstacle for obstacle, is_absent in now.items() if is_absent)
        obstacles = {"sitting", "lying"} if reason == "seated" else {reason}
        return "wrong_temporal_order" if obstacles <= facts else "missing_step"

    def _count_met(self, done: list[str]) -> list[int]:
        states, relations, actions = self._goals
        counts = [sum(each.is_met(self._scene) for each in goals) for goals in (states, relations)]
        found = start = 0
        for action in actions:
            # The first alternative that occurs is taken, even if another occurs sooner.
            later = range(start, len(done))
            places = (n for wanted in action.predicates for n in later if wanted in done[n])
            if (place := next(places, None)) is None:
                break
            found, start = found + 1, place + 1
        return [*counts, found]


def _scan(output: str) -> Iterator[_Step]:
    """Yield whatever looks like `"VERB": [...]`. Raise a ValueError if a list is not JSON."""
    text = re.sub(r"\s+", " ", output.replace("\n", "").replace("'", '"'))
    end = 0
    while (step := _STEP.search(text, end)) and (end := text.find("]", step.end()) + 1):
        yield _Step(step[1], tuple(map(str, json.loads(text[step.end() : end]))))


def _gold_steps(file: TextFile) -> list[_Step]:
    steps = []
    for step in parse_program(file.text(), file.path, any_verb=True).steps:
        objects = ((r.name, str(r.number if r.node_id is None else r.node_id)) for r in step.refs)
        steps.append(_Step(step.verb, tuple(word for pair in objects for word in pair)))
    return steps


def _listed_objects(start: Graph, final: Graph) -> set[tuple[str, str]]:
    """Return the class and id of each node that the gold program changes: EAI allows no other."""
    ends = {node for first, _, second in start.edges ^ final.edges for node in (first, second)}
    return {
        (node.class_name, str(node.id))
        for node in start.nodes.values()
        if node.id in ends or node.states != final.nodes.get(node.id, node).states
    }


@dataclass
class EaiSummary:
    """The figures of EAI's `summary.json`, for one model's outputs."""

    statuses: Counter[str] = field(default_factory=Counter)
    _counts: Counter[str] = field(default_factory=Counter)
    _goals: Counter[str] = field(default_factory=Counter)  # those that were set

    @property
    def counted(self) -> int:
        return self.statuses["judged"] + self.statuses["equals_gold"]

    def add(self, verdict: EaiVerdict) -> None:
        self.statuses[verdict.status] += 1
        if not (given := verdict.row()["eai"]):
            return
        self._counts["task_success_rate"] += given["goal_met"]
        self._counts["execution_success_rate"] += given["executable"]
        self._counts["additional_step"] += len(verdict.skipped)
        if verdict.error:
            self._counts[_SUMMARY_KEYS[verdict.error]] += 1 + verdict.is_invalid_json
        for kind, met, total in zip(
            GOAL_KINDS, verdict.goals_met, verdict.goals_total, strict=True
        ):
            for key in f"{kind}_goal", "total_goal":
                self._counts[key] += met
                self._goals[key] += total

    def measures(self) -> Iterator[tuple[str, str, str]]:
        """Yield each key with its percentage, rounded as EAI does, and what that rests on."""
        goal_keys = [f"{kind}_goal" for kind in (*GOAL_KINDS, "total")]
        step_keys = ["execution_success_rate", *_SUMMARY_KEYS.values(), "additional_step"]
        for key in "task_success_rate", *goal_keys, *step_keys:
            count, total = self._counts[key], self._goals[key] if key in goal_keys else self.counted
            digits = 1 if key == "execution_success_rate" else 4
            value = str(round(count / total * 100, digits)) if total else "-"
            yield key, value, f"{count:,} of {total:,}"

    def notes(self) -> Iterator[str]:
        """Say what the figures are, and which plans they leave out."""
        yield "These are the percentages that EAI's own evaluator gives, with its bugs."
        causes = {
            "task_dropped": "for tasks that it drops, those with several relation goals",
            "crash": "on which it would crash and give no summary",
            "no_output": "without text",
            "no_task": "whose identifier, graphs or gold program the checkout lacks",
        }
        for status, cause in causes.items():
            if count := self.statuses[status]:
                yield f"They leave out {plural(count, 'plan')} {cause}."
