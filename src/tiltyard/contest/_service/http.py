"""What the three servers do alike: admit a request, read it, and always answer."""

import asyncio
import hmac
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import Any, TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tiltyard.contest._service.client import AllowList
from tiltyard.contest._service.wire import BUSY, GENERATION_HEADER, MAX_BODY_BYTES, parse_body
from tiltyard.core._errors import InputError

DISCARD_S = 2.0

Result = TypeVar("Result")

log = logging.getLogger("tiltyard.service")


class BusyError(Exception):
    """A Communicator is still playing an earlier request's matches."""


class HttpError(Exception):
    """A failure with a headline or a status of its own."""

    def __init__(self, headline: str, cause: str, status: int = HTTPStatus.BAD_REQUEST) -> None:
        super().__init__(cause)
        self.headline, self.status = headline, status


@dataclass(frozen=True)
class Endpoint:
    name: str
    answer: Callable[[Any], Any]  # from the request's JSON to the reply's; it may block
    route: str | None = None  # only the Web API has one. It also insists on JSON's content type
    max_bytes: int = MAX_BODY_BYTES
    check_generation: Callable[[str], None] | None = None  # only the Coordinator has one


def _admit(request: Request, allowed: AllowList, token: str | None) -> None:
    """Admit whoever has the token. Without one, admit programs, but no browser."""
    headers = request.headers
    if token:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(given.strip().encode(), token.encode())
        if not (is_right and scheme.lower() == "bearer"):
            cause = "This server needs its token. Send `Authorization: Bearer TOKEN`."
            raise _refusal(HTTPStatus.UNAUTHORIZED, cause)
    elif "origin" in headers:
        raise _refusal(HTTPStatus.FORBIDDEN, "Web pages may not call this server.")
    elif not allowed.knows_host(headers.get("host", "localhost")):
        cause = "The Host header names another machine. Call localhost, or --allow the name."
        raise _refusal(HTTPStatus.FORBIDDEN, cause)


def make_app(endpoint: Endpoint, allowed: AllowList, token: str | None) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.post("/{path:path}")
    async def post(request: Request) -> Response:
        try:
            _admit(request, allowed, token)
            if endpoint.route:
                _check_route(request, endpoint.route)
            body = await _read_body(request, endpoint.max_bytes)
            if endpoint.check_generation and (meant := request.headers.get(GENERATION_HEADER)):
                await in_background(partial(endpoint.check_generation, meant))
            return await in_background(lambda: JSONResponse(endpoint.answer(parse_body(body))))
        except BusyError:
            return Response(status_code=BUSY)
        except HttpError as refusal:
            await _discard_body(request)
            return _failure(endpoint, refusal)
        except InputError as error:
            return _failure(endpoint, HttpError("Failed to parse JSON.", str(error)))
        except ClientDisconnect:
            return _failure(endpoint, _refusal(HTTPStatus.BAD_REQUEST, "The body is cut off."))
        except asyncio.CancelledError:
            return _failure(endpoint, HttpError("Not evaluated.", "The server is stopping."))
        except Exception as error:
            log.exception("%s met an unexpected error.", endpoint.name)
            cause = f"{type(error).__name__}: {error}"
            return _failure(endpoint, HttpError("Unexpected error.", cause))

    @app.exception_handler(HTTPException)
    async def not_routed(request: Request, error: HTTPException) -> Response:
        await _discard_body(request)
        return _failure(endpoint, _refusal(error.status_code, "Send JSON with POST."))

    return app


def _check_route(request: Request, route: str) -> None:
    if request.path_params["path"].strip("/").lower() != route.lower():
        raise _refusal(HTTPStatus.NOT_FOUND, f"The only route is /{route}.")
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if not media_type.endswith(("/json", "+json")):
        raise _refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send `Content-Type: application/json`.")


async def _read_body(request: Request, max_bytes: int) -> bytes:
    declared = int(request.headers.get("content-length", 0))
    body = bytearray()
    if declared <= max_bytes:
        async for chunk in request.stream():
            body += chunk
            if len(body) > max_bytes:
                break
    if max(declared, len(body)) > max_bytes:
        cause = f"The body is over the limit of {max_bytes >> 20} MiB. Send less at a time."
        raise HttpError("Request too large.", cause)
    return bytes(body)


async def _discard_body(request: Request) -> None:
    """Let the client finish sending, for a moment, or it may never read the refusal."""
    # A server that stops cancels this, and a body that was all read gives a RuntimeError.
    with suppress(TimeoutError, ClientDisconnect, asyncio.CancelledError, RuntimeError):
        async with asyncio.timeout(DISCARD_S):
            async for _ in request.stream():
                pass


async def in_background(work: Callable[[], Result]) -> Result:
    """Work in a thread that, unlike a pool's, cannot keep a stopped process alive."""
    outcome: Future[Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def _refusal(status: int, cause: str) -> HttpError:
    return HttpError(f"{HTTPStatus(status).phrase}.", cause, status)


def _failure(endpoint: Endpoint, refusal: HttpError) -> Response:
    cause = str(refusal).encode(errors="backslashreplace").decode()  # it may quote anything
    log.warning("%s answered %d: %s", endpoint.name, refusal.status, cause)
    fields = {"Status": "Error", "Message": refusal.headline, "Error": cause}
    if endpoint.route:
        fields = {key.lower(): value for key, value in fields.items()}
    headers: dict[int, dict[str, str]] = {
        HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
        HTTPStatus.METHOD_NOT_ALLOWED: {"Allow": "POST"},
    }
    return JSONResponse(fields, refusal.status, headers.get(refusal.status))
