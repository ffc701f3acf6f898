"""The task `tiltyard/play`, which Inspect finds through its entry point.

Whatever the scorer needs is kept in the sample's store and metadata, so a log can be scored again.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.event import ErrorEvent
from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    ContentImage,
    ContentText,
)
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    NOANSWER,
    Metric,
    SampleScore,
    Score,
    Scorer,
    Target,
    metric,
    scorer,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolDef, ToolParams

from tiltyard.agents._llm.conversation import SYSTEM_PROMPT, png_base64
from tiltyard.core._endings import AGENT_ERROR
from tiltyard.core._errors import first_few
from tiltyard.core._text import Tool
from tiltyard.core._version import __version__
from tiltyard.evaluation._analysis.outcomes import BoundedRate
from tiltyard.evaluation._analysis.statistics import pass_rate
from tiltyard.evaluation._runs.jobs import lint_and_prove
from tiltyard.evaluation._runs.request import Request, Sources
from tiltyard.evaluation._runs.text_plan import PlannedEpisode, plan_episodes
from tiltyard.worlds._text_env import TextEnv

RESULT = "tiltyard"  # the key in a sample's store
UNPLAYED, OVERFLOW = "unplayed", "context_overflow"  # reasons of scores
UNFINISHED = "stopped before the end"

_envs: dict[str, TextEnv] = {}  # of the running samples, by uuid


@task
def play(
    sources: Sources,
    sample: int | None = None,
    split: str | None = None,
    difficulty: int | str | Sequence[int] | None = None,
    seed: int = 0,
    world: str | None = None,
    budget: int | None = None,
    max_turns: int | None = None,
    pictures: bool = False,
    **options: Any,
) -> Task:
    """Play Tiltyard's tasks through their worlds' tools.

    Args:
        sources, sample, split, difficulty, seed, world, budget: As for `tiltyard.check`.
        max_turns, pictures, **options: As for `tiltyard.TextEnv`.
    """
    request = Request.read(locals() | {"env": options})
    episodes = {episode.task.name: episode for episode in plan_episodes(request)}

    def make_env(episode: PlannedEpisode) -> TextEnv:
        limits: dict[str, Any] = {"max_turns": max_turns, "pictures": pictures}
        return TextEnv(episode.task, episode.seed, **limits, **options)

    @solver
    def start_episode() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            env = _envs[state.uuid] = make_env(episodes[str(state.sample_id)])
            state.tools = [_as_tool(tool, state).as_tool() for tool in env.toolbox.tools]
            _record(state, env)
            return state

        return solve

    env = make_env(next(iter(episodes.values())))
    samples = [_as_sample(episode, env, request.budget) for episode in episodes.values()]
    return Task(
        dataset=MemoryDataset(samples, name=first_few([each.name for each in request.sources])),
        setup=start_episode(),
        solver=take_turns(),
        scorer=passed(),
        cleanup=_forget,
        continue_on_fail=True,
        score_on_error=True,
        version=__version__,
    )


def _as_sample(episode: PlannedEpisode, env: TextEnv, budget: int | None) -> Sample:
    task, seed = episode.task, episode.seed
    verdict, _ = lint_and_prove(task, seed, episode.options, budget)
    facts = {"world": task.world, "task_id": task.id, "seed": seed, "origin": episode.origin}
    facts |= {"verdict": verdict.kind, "reason": verdict.reason}
    opening: list[ChatMessage] = [
        ChatMessageSystem(content=SYSTEM_PROMPT),
        ChatMessageUser(content=env.reset(seed, task=task)),
    ]
    return Sample(opening, id=task.name, metadata={**task.labels, **facts})


def _as_tool(tool: Tool, state: TaskState) -> ToolDef:
    """Other solvers than `take_turns` have Inspect check and execute the calls."""

    async def execute(**kwargs: Any) -> str | list[ContentText | ContentImage]:
        return _call(state, tool.name, kwargs)

    parameters = ToolParams.model_validate(tool.parameters)
    return ToolDef(execute, tool.name, tool.description, parameters, parallel=False)


@solver
def take_turns() -> Solver:
    """Generate until the episode ends. A bad call uses up a turn, and so does a reply with none."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        env = _envs[state.uuid]
        while not env.done and not state.completed:
            state = await generate(state, tool_calls="none")
            if state.output.stop_reason == "model_length":
                _record(state, env, error="The conversation overflowed the model's context.")
                break
            calls = state.output.message.tool_calls or []
            for call in calls:
                # Inspect keeps no text of arguments that it could not parse; its message is none.
                reply = _call(state, call.function, call.parse_error or call.arguments)
                answer = {"tool_call_id": call.id, "function": call.function, "content": reply}
                state.messages.append(ChatMessageTool.model_validate(answer))
            if not calls:
                state.messages.append(ChatMessageUser(content=str(_call(state, None, None))))
        return state

    return solve


def _call(
    state: TaskState, name: str | None, arguments: Any
) -> str | list[ContentText | ContentImage]:
    env = _envs[state.uuid]
    text = env.call(name, arguments)
    _record(state, env)
    if env.done:
        state.completed = True
    if env.attachment is None:
        return text
    return [
        ContentText(text=text),
        ContentImage(image=f"data:image/png;base64,{png_base64(env.attachment)}"),
    ]


def _record(state: TaskState, env: TextEnv, error: str | None = None) -> None:
    """Do so after every call, since one of Inspect's limits can end the sample at any time."""
    ending = AGENT_ERROR if error else env.ending or UNFINISHED
    result = {"passed": env.passed, "ending": str(ending), "error": error, "turns": env.turns}
    state.store.set(RESULT, result | {"actions": list(env.actions)})


async def _forget(state: TaskState) -> None:
    _envs.pop(state.uuid, None)


@metric(scores="unreduced")
def headline() -> Metric:
    """The pass rate and its 95% interval, or the range that unplayed episodes allow."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        played = [each for each in scores if each.score.reason != UNPLAYED]
        ids = [(each.sample_metadata or {})["task_id"] for each in played]
        passes = np.array([each.score.value == CORRECT for each in played], np.bool_)
        rate = pass_rate(passes, np.unique(ids, return_inverse=True)[1])
        errors = {"errors": sum(each.score.reason == OVERFLOW for each in played)}
        if unplayed := len(scores) - len(played):
            low, high = BoundedRate(rate=rate, unplayed=unplayed).bounds
            return {"at_least": low, "at_most": high, "unplayed": unplayed, **errors}
        if rate is None:
            return {"accuracy": float("nan")}
        return {"accuracy": rate.value, "low": rate.low, "high": rate.high, **errors}

    return compute


@scorer(metrics=[headline()])
def passed() -> Scorer:
    """The world's own result. Tasks that are proved impossible are left unscored."""

    async def score(state: TaskState, target: Target) -> Score:
        result: dict[str, Any] = state.store.get(RESULT, {})
        ending = result.get("ending", UNFINISHED)
        if state.metadata["verdict"] == "impossible":
            why = f"The task is impossible: {state.metadata['reason']}"
            return Score.unscored(reason="impossible", answer=ending, explanation=why)
        if ending == UNFINISHED and any(isinstance(e, ErrorEvent) for e in transcript().events):
            why = "Something other than the model failed, so the episode has no result."
            return Score(value=NOANSWER, reason=UNPLAYED, explanation=why)
        return Score(
            value=CORRECT if result["passed"] else INCORRECT,
            answer=ending,
            explanation=result["error"],
            reason=OVERFLOW if result["error"] else None,
        )

    return score
