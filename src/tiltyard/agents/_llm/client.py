"""A client of an OpenAI-compatible chat server, with any number of requests in flight."""

import asyncio
import json
import logging
import random
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from tiltyard.agents._faults import tidy
from tiltyard.agents._llm import replies
from tiltyard.agents._llm.replies import FatalServerError, Reply, ServerError, TransientError
from tiltyard.agents._llm.server import Server
from tiltyard.core._agent import DEFAULT_TIMEOUT_S
from tiltyard.core._imports import require_extra

DEFAULT_RETRIES = 5
FIRST_WAIT_S, MAX_WAIT_S = 0.5, 120.0
CONNECT_TIMEOUT_S = 5.0
FIRST_CONNECT_RETRIES = 1  # while the server has never answered, its address is likely wrong
TIMEOUT_RETRIES = 1  # each is slow, and may be paid for

_HTTP_LOGGERS = ("httpx", "httpx2", "openai._base_client")  # they print addresses


class _UnreachableError(TransientError):
    pass


class _SilenceError(TransientError):
    pass


class ChatClient:
    """Sends requests from a thread of its own, so callers need no event loop and may have one.

        with closing(ChatClient(Server.from_environment())) as client:
            reply = client.complete({"model": "qwen3:8b", "messages": messages})

    A request that fails raises a `ModelError` or a `ServerError`, whose message holds no key.
    """

    def __init__(
        self,
        server: Server,
        *,
        timeout_s: float = DEFAULT_TIMEOUT_S,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        require_extra("llm")
        import openai

        self._server, self._timeout_s, self._retries = server, timeout_s, retries
        # The library's own retries would repeat an overflow, and miss a body that is cut off.
        self._client = openai.AsyncOpenAI(
            base_url=server.origin + server.path,
            api_key="unused",
            default_query=server.query,
            max_retries=0,
            timeout=openai.Timeout(None, connect=CONNECT_TIMEOUT_S),
        )
        headers = {"Authorization": server.authorization or openai.Omit()}
        self._options: Any = {"headers": headers, "follow_redirects": False}
        self._limit_name = "max_tokens"
        self._has_connected = False
        self._replies = self._in_flight = self._most_in_flight = 0
        self._jitter = random.Random()
        for name in _HTTP_LOGGERS:
            logging.getLogger(name).addFilter(self._hide_in_log)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def submit(self, request: Mapping[str, Any]) -> Future[Reply]:
        """Start a request, given as the body of `/chat/completions`."""
        return asyncio.run_coroutine_threadsafe(self._with_retries(request), self._loop)

    def complete(self, request: Mapping[str, Any]) -> Reply:
        return self.submit(request).result()

    def close(self) -> None:
        """Cancel the requests in flight."""
        if not self._loop.is_closed():
            asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
            for name in _HTTP_LOGGERS:
                logging.getLogger(name).removeFilter(self._hide_in_log)

    async def _shut_down(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._client.close()
        await self._loop.shutdown_asyncgens()

    async def _with_retries(self, request: Mapping[str, Any]) -> Reply:
        failures = silences = 0
        replies_before = self._replies
        while True:
            try:
                return await self._in_time(request)
            except TransientError as error:
                # While others get replies, a rate limit only means that it is their turn.
                is_queueing = error.status == 429 and self._replies > replies_before
                replies_before = self._replies
                failures += not is_queueing
                silences += isinstance(error, _SilenceError)
                if isinstance(error, _UnreachableError):
                    retries = self._retries if self._has_connected else FIRST_CONNECT_RETRIES
                    if failures > retries:
                        fix = f"Check that it runs, and {self._server.prefix}_BASE_URL."
                        raise FatalServerError(f"{error} {fix}") from None
                elif failures > self._retries or silences > TIMEOUT_RETRIES:
                    raise ServerError(str(error)) from None
                if (asked_s := error.retry_after_s or 0.0) > MAX_WAIT_S:
                    raise FatalServerError(f"{error} It asks to wait {asked_s:.0f} s.") from None
                backoff_s = min(FIRST_WAIT_S * 2 ** max(failures - 1, 0), MAX_WAIT_S)
                wait_s = backoff_s if error.retry_after_s is None else asked_s
            await asyncio.sleep(wait_s * self._jitter.uniform(1.0, 1.25))

    async def _in_time(self, request: Mapping[str, Any]) -> Reply:
        """Wait longer than the time-out only while the server works through a queue."""
        self._in_flight += 1
        self._most_in_flight = max(self._most_in_flight, self._in_flight)
        first = seen = self._replies
        sending = asyncio.ensure_future(self._send(request))
        try:
            while not (await asyncio.wait([sending], timeout=self._timeout_s))[0]:
                is_overtaken = self._replies - first > 2 * self._most_in_flight
                if self._replies == seen or is_overtaken:
                    cause = f"{self._server.origin} timed out: no reply in {self._timeout_s:g} s."
                    raise _SilenceError(f"{cause} If it is only slow, raise --timeout.")
                seen = self._replies
            return sending.result()
        finally:
            self._in_flight -= 1
            sending.cancel()

    async def _send(self, request: Mapping[str, Any]) -> Reply:
        name = self._limit_name
        body = {name if key == "max_tokens" else key: value for key, value in request.items()}
        status, text, headers = await self._post(body)
        self._has_connected = True
        if status == 400 and "max_tokens" in body and "'max_completion_tokens' instead" in text:
            self._limit_name = "max_completion_tokens"  # which many other servers ignore
            return await self._send(request)
        said = replies.error_text(text)
        if status < 300:
            try:
                reply = replies.read_reply(json.loads(text), self._server.hide_in_reply)
            except (ValueError, RecursionError):
                if said == text:  # a model's words must not be taken for an error's
                    cause = f"answered HTTP {status} with JSON that is cut off, or with no reply."
                    raise TransientError(f"{self._server.origin} {cause}") from None
            else:
                self._replies += 1
                return reply
        cause = f"{self._server.origin} answered HTTP {status}: {self._shown(said)}."
        error = replies.classify(status, text[:4000], cause, self._server.prefix)
        if isinstance(error, TransientError):
            error.retry_after_s = replies.retry_after_s(headers)
        raise error

    async def _post(self, body: Mapping[str, Any]) -> tuple[int, str, Mapping[str, str]]:
        """The typed `create` takes longer to convert a conversation than we do to play it."""
        import openai

        try:
            text = await self._client.post(
                "/chat/completions", body=body, cast_to=str, options=self._options
            )
        except openai.APIStatusError as error:
            return error.status_code, error.response.text, error.response.headers
        except openai.APIConnectionError as error:
            kind = type(error.__cause__).__name__
            why = self._shown(str(error.__cause__ or "") or kind)
            if kind.startswith(("Connect", "Proxy")):
                raise _UnreachableError(
                    f"{self._server.origin} cannot be reached: {why}."
                ) from None
            raise TransientError(f"{self._server.origin} dropped the connection: {why}.") from None
        return 200, text, {}

    def _shown(self, text: str) -> str:
        return tidy(self._server.hide_in_error(text)).rstrip(".") or "no cause was given"

    def _hide_in_log(self, record: logging.LogRecord) -> bool:
        with suppress(TypeError):
            record.msg, record.args = self._server.hide_in_error(record.getMessage()), ()
        return True
