"""What a worker finds out about one task: trivial passes, and a verdict without each thing."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tiltyard.agents._faults import AgentError, WorldError, blaming_the_world
from tiltyard.core._errors import InputError, plural
from tiltyard.core._identity import hash_text
from tiltyard.core._registry import load_world
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Ablation, Auditable, Options
from tiltyard.evaluation._audit.trivial import Attempt, TrivialPlayer


class AuditJob(NamedTuple):
    task: Task
    seed: int
    options: Options


class Auditor:
    """A worker whose results are JSON data. They do not name the task, which may have copies."""

    def __init__(self, budget: int | None) -> None:
        self._budget = budget
        self._player = TrivialPlayer()

    def do(self, job: AuditJob) -> dict[str, Any]:
        load_world(job.task.world)  # a machine that lacks the world must stop the work
        try:
            with blaming_the_world(job.task):
                return self._audit(job)
        except InputError as error:
            return {"error": " ".join(problem.message for problem in error.problems)}
        except AgentError as error:
            return {"error": f"a trivial agent of the {job.task.world} world {error}."}
        except WorldError as error:
            return {"error": str(error)}

    def close(self) -> None:
        self._player.close()

    def _audit(self, job: AuditJob) -> dict[str, Any]:
        world = load_world(job.task.world)
        attempts = list(self._player.attempts(*job))
        passes = _shortest_passes(attempts)
        proved = world.solve(*job, self._budget)
        verdict = self._with_pass(job, proved, (attempt.actions for attempt in passes))
        without: list[tuple[Ablation, Verdict]] = []
        touched: list[str] = []
        if isinstance(world, Auditable) and verdict.kind != "impossible":
            known = [attempt.actions for attempt in passes]
            known += [verdict.solution] if verdict.solution else []
            without = self._ablate(job, world.ablations(*job), verdict, known)
            verdict = self._with_pass(job, verdict, known)
            touched = world.touched(*job, verdict.solution) if verdict.solution else []
        counts = Counter(attempt.agent for attempt in attempts if attempt.passed)
        has_shortcut = passes or any(a.is_expected_to_matter and v.solution for a, v in without)
        outcomes = [(each.passed, round(each.reward, 6), len(each.actions)) for each in attempts]
        return {
            **_plain(verdict),
            "is_refuted": proved.kind == "impossible" and verdict.kind == "solvable",
            "touched": touched,
            "trivial": [
                {"agent": each.agent, "passes": counts[each.agent], "actions": each.actions}
                for each in passes
            ],
            "without": [
                {"what": ablation.what, "is_expected": ablation.is_expected_to_matter}
                | _plain(found)
                for ablation, found in without
            ],
            "instance": world.instance_key(*job),
            "behaviour": hash_text(json.dumps([outcomes, verdict.kind, verdict.solution])),
            "options": job.options,
            "text": world.write(job.task) if has_shortcut else None,  # for the page's replays
        }

    def _ablate(
        self,
        job: AuditJob,
        ablations: Iterable[Ablation],
        whole: Verdict,
        known: list[Sequence[Action]],
    ) -> list[tuple[Ablation, Verdict]]:
        """Judge each ablation. The `known` passes save searches, and new ones join them."""
        world, judged = load_world(job.task.world), []
        for ablation in ablations:
            changed = AuditJob(ablation.task, job.seed, ablation.options)
            # Nothing is needed in a task that is not proved, so only a shortcut is worth a search.
            is_worth_search = whole.kind == "solvable" or ablation.is_expected_to_matter
            verdict = self._replayed(changed, known)
            if verdict is None:
                verdict = world.solve(*changed, self._budget if is_worth_search else 1)
                known += [verdict.solution] if verdict.solution else []
            if verdict.kind == "unknown" and not is_worth_search:
                verdict = Verdict(kind="unknown", reason="The whole task is unknown too.")
            judged.append((ablation, verdict))
        return judged

    def _with_pass(
        self, job: AuditJob, verdict: Verdict, candidates: Iterable[Sequence[Action]]
    ) -> Verdict:
        """Any actions that pass prove a task, whatever its prover found."""
        return verdict if verdict.kind == "solvable" else self._replayed(job, candidates) or verdict

    def _replayed(self, job: AuditJob, candidates: Iterable[Sequence[Action]]) -> Verdict | None:
        for actions in sorted(candidates, key=len):
            if solution := self._player.passing_part(*job, actions):
                reason = f"A replay of {plural(len(solution), 'step')} passes."
                return Verdict(kind="solvable", reason=reason, solution=solution)
        return None


def _shortest_passes(attempts: Iterable[Attempt]) -> list[Attempt]:
    best: dict[str, Attempt] = {}
    for attempt in attempts:
        if attempt.passed and len(attempt.actions) <= len(best.get(attempt.agent, attempt).actions):
            best[attempt.agent] = attempt
    return list(best.values())


def _plain(verdict: Verdict) -> dict[str, Any]:
    return {"verdict": verdict.kind, "reason": verdict.reason, "solution": verdict.solution}
