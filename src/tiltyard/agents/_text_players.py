"""The players of a world's text view: its expert, and a language model."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from tiltyard.agents._faults import AgentError, blaming_the_world
from tiltyard.agents._llm.client import DEFAULT_RETRIES, ChatClient
from tiltyard.agents._llm.conversation import SYSTEM_PROMPT, Conversation, play_expert
from tiltyard.agents._llm.replies import ModelError, Reply, ServerError, ToolsRefusedError
from tiltyard.agents._llm.server import DEFAULT_PREFIX, Server
from tiltyard.agents._model_settings import ModelSettings
from tiltyard.agents._player import (
    EpisodeResult,
    EpisodeStart,
    LoadedAgent,
    Transcript,
    failure,
    finished,
    not_played,
)
from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.core._imports import require_extra
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.core._text import TextView
from tiltyard.core._world import Options
from tiltyard.worlds._text_env import OUT_OF_TOKENS, TextEnv, view_class

CHARACTERS_PER_TOKEN = 3  # for estimates, which had better be too high
TOKENS_PER_PICTURE = 500

ChatRequest: TypeAlias = dict[str, Any]
# Yields requests. It is sent each one's reply, or thrown its error.
ModelEpisode: TypeAlias = Generator[ChatRequest, Reply, EpisodeResult]


class TextPlayer:
    """Plays through a world's text and tools. Without a model, the world's expert does."""

    batch_size = 1

    def __init__(self, world: str) -> None:
        self._world = world

    def load(self) -> LoadedAgent:
        view = view_class(load_world(self._world))
        self._check(view)
        return LoadedAgent(env_options=view.env_options, code={})

    def prepare(self, task: Task, options: Options) -> int:
        return 1

    def play(
        self, task: Task, seed: int, options: Options, agent_seed: int | None = None
    ) -> EpisodeResult:
        try:
            with blaming_the_world(task):
                return _result(play_expert(TextEnv(task, seed, **options)))
        except InputError as error:
            return not_played(error)

    def play_batch(self, starts: Sequence[EpisodeStart], options: Options) -> list[EpisodeResult]:
        return [self.play(start.task, start.seed, options) for start in starts]

    def try_a_step(self, task: Task, seed: int, options: Options) -> None:
        """Any reply fits a text view."""

    def data_changes(self, name: str, stored: Mapping[str, str]) -> list[str]:
        return []

    def close(self) -> None:
        pass

    def _check(self, view: type[TextView]) -> None:
        if view.expert is TextView.expert:
            raise AgentError(f"is not part of the {self._world} world's text view.")


class ModelPlayer(TextPlayer):
    """Makes a model's requests, and plays its replies. A run sends and stores them."""

    def __init__(self, world: str, settings: ModelSettings, timeout_s: float) -> None:
        super().__init__(world)
        self.settings, self._timeout_s = settings, timeout_s
        self._is_native = settings.tools != "text"

    def connect(self) -> ChatClient:
        retries = DEFAULT_RETRIES if self.settings.retries is None else self.settings.retries
        return ChatClient(self._server(), timeout_s=self._timeout_s, retries=retries)

    def play(
        self, task: Task, seed: int, options: Options, agent_seed: int | None = None
    ) -> EpisodeResult:
        raise InputError("a language model plays only in `tiltyard run` and `tiltyard probe`.")

    def converse(self, start: EpisodeStart, options: Options) -> ModelEpisode:
        try:
            with blaming_the_world(start.task):
                try:
                    return (yield from self._converse(start, options))
                except ToolsRefusedError:
                    self._is_native = False
                    return (yield from self._converse(start, options))
        except InputError as error:
            return not_played(error)

    def _converse(self, start: EpisodeStart, options: Options) -> ModelEpisode:
        settings = self.settings
        env = TextEnv(
            start.task,
            start.seed,
            max_turns=settings.max_turns,
            pictures=settings.pictures == "look",
            **options,
        )
        conversation = Conversation(
            env,
            system=SYSTEM_PROMPT if settings.system is None else settings.system,
            is_native=self._is_native,
            always_shows=settings.pictures == "always",
        )
        fields: dict[str, Any] = {"model": settings.model}
        if self._is_native:
            fields["tools"] = env.tools
        if settings.seed is not None:  # one seed for all would make repeated episodes copies
            fields["seed"] = derive_seed(settings.seed, start.agent_seed)
        replies: list[Reply] = []
        spent, fault = 0, None
        try:
            while not env.done:
                messages = conversation.prompt(settings.history)
                request = {**fields, **settings.sampling, "messages": messages}
                replies.append(reply := (yield request))
                conversation.receive(reply.message, is_cut_off=reply.is_cut_off)
                spent += tokens_of(request, reply)
                if not env.done and spent >= (settings.max_episode_tokens or spent + 1):
                    env.ending = OUT_OF_TOKENS
        except (ModelError, ServerError) as error:
            may_switch = settings.tools == "auto" and conversation.is_native and not replies
            if isinstance(error, ToolsRefusedError) and may_switch:
                raise
            fault = error
        return replace(
            _result(conversation, fault),
            tokens_in=_total([reply.tokens_in for reply in replies]),
            tokens_out=_total([reply.tokens_out for reply in replies]),
        )

    def _server(self) -> Server:
        return Server.from_environment(self.settings.server or DEFAULT_PREFIX)

    def _check(self, view: type[TextView]) -> None:
        require_extra("llm")
        self._server()


def tokens_of(request: ChatRequest, reply: Reply | None = None) -> int:
    """Return the tokens that count towards a limit: the server's figures, or else an estimate."""
    if reply and reply.tokens_in is not None and reply.tokens_out is not None:
        return reply.tokens_in + reply.tokens_out
    return _size([request, reply and reply.message]) // CHARACTERS_PER_TOKEN


def _size(data: Any) -> int:
    if isinstance(data, Mapping):
        is_picture = data.get("type") == "image_url"
        return TOKENS_PER_PICTURE * CHARACTERS_PER_TOKEN if is_picture else _size([*data.items()])
    return sum(map(_size, data)) if isinstance(data, list | tuple) else len(str(data))


def _total(counts: Sequence[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))


def _result(
    conversation: Conversation, fault: ModelError | ServerError | None = None
) -> EpisodeResult:
    env = conversation.env
    if isinstance(fault, ModelError):
        result = failure(fault, len(env.actions), 0.0)
    elif fault:
        result = not_played(fault)
    else:
        assert env.ending is not None
        result = finished(env.ending, env.total_reward, env.actions)
    transcript = Transcript(conversation.messages, conversation.steps, env.tools)
    return replace(result, actions=tuple(env.actions), transcript=transcript)
