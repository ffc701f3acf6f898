"""`tiltyard mcp`: a session behind the Model Context Protocol, on standard input and output."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, redirect_stdout
from typing import Any

from tiltyard.agents._llm.conversation import png_base64
from tiltyard.core._imports import require_extra
from tiltyard.core._options import String, Switch, whole
from tiltyard.core._version import __version__
from tiltyard.evaluation._runs.request import PathLike, Request, Sources
from tiltyard.integrations._session import Session, open_session

INSTRUCTIONS = (
    "Play tasks one after another. Call next_task, and then the task's tools until the episode is "
    "over. Each task is played once. results gives the score so far."
)


def mcp(
    sources: Sources,
    output: PathLike | None = None,
    *,
    sample: int | None = None,
    split: str | None = None,
    difficulty: int | str | Sequence[int] | None = None,
    seed: int = 0,
    env: Mapping[str, Any] | None = None,
    world: str | None = None,
    budget: int | None = None,
    agent: str = "mcp",
    max_turns: int | None = None,
    pictures: bool = False,
) -> list[dict[str, Any]]:
    """Serve tasks to an MCP client on standard input and output, until it disconnects.

    Args:
        sources, sample, split, difficulty, seed, env, world, budget: As in `check`.
        output: A folder that keeps the episodes as a run. Serving it again goes on after them.
        agent: The client's name in the run.
        max_turns, pictures: As for `TextEnv`.

    Returns:
        A row for each episode, as from `export`.

    Raises:
        InputError: For a bad argument or option, before anything is served.
    """
    request = Request.read(locals())
    require_extra("mcp")
    import anyio

    agent, pictures = String().read("agent", agent), Switch(False).read("pictures", pictures)
    max_turns = None if max_turns is None else whole("max_turns", max_turns, 1)
    with ExitStack() as stack:
        with redirect_stdout(sys.stderr):  # a user's world may print
            session = stack.enter_context(open_session(request, agent, max_turns, pictures))
        anyio.run(_serve, session)
        with redirect_stdout(sys.stderr):
            session.leave()
            print(session.summary())
        return session.rows()


async def _serve(session: Session) -> None:
    from mcp import types
    from mcp.server import Server
    from mcp.server.stdio import stdio_server

    async def list_tools(context: object, request: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=tool.name, description=tool.description, input_schema=tool.parameters)
            for tool in session.tools
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        # It never awaits, so calls are carried out whole, one after another.
        text, is_error, picture = session.call(call.name, call.arguments)
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=text)]
        if picture is not None:
            data = png_base64(picture)
            content.append(types.ImageContent(type="image", data=data, mime_type="image/png"))
        return types.CallToolResult(content=content, is_error=is_error)

    server = Server(
        "tiltyard",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (reader, writer):
        with redirect_stdout(sys.stderr):
            await server.run(reader, writer, server.create_initialization_options())
