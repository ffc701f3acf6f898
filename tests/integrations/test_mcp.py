"""The `mcp` package's client over standard input, and the session behind the server."""

import base64
import io
import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from PIL import Image
from support import unavailable

import tiltyard
from tiltyard.cli._main import main
from tiltyard.evaluation._runs.request import Request
from tiltyard.integrations._session import open_session

if find_spec("mcp") is None:
    unavailable("mcp is not installed")

NOISY_SERVER = """
import tiltyard, tiltyard.worlds.zelda._world as zelda
own = zelda.ZeldaWorld.text_view
zelda.ZeldaWorld.text_view = lambda world: print("noise") or own(world)
tiltyard.mcp("zelda:locks", sample=2)
"""


def serving(sources, output=None, **settings):
    request = Request.read({"sources": sources, "output": output, **settings})
    return open_session(request, "mcp", None, False)


def play(session):
    text = session.call("next_task", {}).text
    while "episode is over" not in text:
        text = session.call("jump" if "then floor" in text else "walk", {}).text
    return text


def test_the_manuals_server_is_played_by_a_real_client(example):
    import anyio
    from mcp import Client, StdioServerParameters

    arguments = json.loads(example("MCP", "json"))["mcpServers"]["tiltyard"]["args"]
    arguments = ["-m", "tiltyard", *arguments[:-1], "run", "--pictures", "--agent", "mine"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    demos = tiltyard.demos("zelda:locks", sample=4, difficulty="1-2", split="test")

    async def client():
        async with Client(server) as connection:
            tools = {tool.name: tool for tool in (await connection.list_tools()).tools}
            assert tools["walk"].input_schema["required"] == ["x", "y"]
            assert (await connection.call_tool("walk", {"x": 1, "y": 1})).is_error
            for demo in demos[:3]:
                opening = (await connection.call_tool("next_task")).content[0].text
                assert opening.endswith(demo["messages"][1]["content"])
                assert (await connection.call_tool("walk", {"x": "left"})).is_error
                image = (await connection.call_tool("look")).content[1]
                assert Image.open(io.BytesIO(base64.b64decode(image.data))).getcolors(1) is None
                for message in demo["messages"][2::2]:
                    call = message["tool_calls"][0]["function"]
                    reply = await connection.call_tool(call["name"], json.loads(call["arguments"]))
                assert "You passed." in reply.content[0].text
            await connection.call_tool("next_task")
            await connection.call_tool("next_task")
            return (await connection.call_tool("results")).content[0].text

    assert "(solvable): gave up\nPassed 3 of 4: 75.0% (95% interval" in anyio.run(client)
    rows = tiltyard.export("run")
    assert [(row["agent"], row["passed"]) for row in rows] == [("mine", n < 3) for n in range(4)]
    assert [row["seed"] for row in rows[:3]] == [demo["seed"] for demo in demos[:3]]
    assert Path("run/report.html").exists() and tiltyard.export("run", steps=True)
    said = tiltyard.export("run", transcripts=True)[0]["messages"]
    assert said[0] == demos[0]["messages"][1] and said[-1]["content"].endswith("You passed.")
    assert tiltyard.explain("run")[0]["winnable_until"] == 0


def test_only_the_protocol_is_on_standard_output():
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    lines = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "next_task"}},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", NOISY_SERVER], text=True, **pipes) as server:
        for line in lines:
            print(json.dumps({"jsonrpc": "2.0", **line}), file=server.stdin, flush=True)
            if "id" in line:
                assert json.loads(server.stdout.readline())["id"] == line["id"]
        rest, notes = server.communicate()
    assert (rest, server.returncode) == ("", 0) and "noise" in notes and "Passed 0 of 1." in notes


def test_the_rate_is_a_range_until_the_end_and_leaves_out_impossible_tasks(corridors):
    with serving(corridors) as session:
        assert session.call("results", {}).text.startswith("No task counts yet.")
        assert play(session).endswith("You passed.\nCall next_task: 2 tasks to go.")
        assert "far" not in session.call("next_task", {}).text
        assert session.call("results", {}).text.splitlines() == [
            "even (solvable): passed",
            "Passed 1 of 1. With 2 unplayed, the pass rate is 33.3% to 100.0%.",
        ]
        last = play(session)
        assert "Passed 2 of 2: 100.0%" in last and last.endswith("Left out: 1 impossible task.")
        assert session.call("next_task", {}).text.startswith("All tasks have been played.")
        assert session.call("jump", {}).is_error and len(session.rows()) == 3
    assert [path.name for path in Path().iterdir()] == ["tasks"]


@pytest.mark.parametrize("folder", ["left", "killed"])
def test_a_restart_gives_no_second_try(corridors, folder):
    with serving(corridors, "left") as session:
        session.call("next_task", {})
        session.call("walk", {})
        shutil.copytree("left", "killed")  # as a kill would leave it
    with serving(corridors, folder) as session:
        assert session.call("next_task", {}).text.startswith("Task 2 of 3.")
        play(session)
    first, *others = tiltyard.export(folder)
    assert (first["passed"], first["verdict"]) == (False, "solvable") and "left" in first["error"]
    assert [row["ending"] for row in others] == ["gave up", "passed"]
    with (
        pytest.raises(tiltyard.InputError, match="seed=0, not 1"),
        serving(corridors, folder, seed=1),
    ):
        pass


def test_a_worlds_fault_leaves_its_task_unplayed(corridors, corridor, monkeypatch):
    with monkeypatch.context() as patch, serving("tasks/odd.yaml", "run") as session:
        session.call("next_task", {})
        patch.setattr(corridor.CorridorText, "actions", None)
        assert "cannot be played" in session.call("jump", {}).text
        assert session.rows()[0]["passed"] is None
    with serving("tasks/odd.yaml", "run") as session:
        assert "Passed 1 of 1" in play(session)


def test_each_of_several_worlds_has_tools_of_its_own(corridors):
    with serving(["tasks/odd.yaml", "zelda:locks"], sample=1) as session:
        assert {"corridor_walk", "zelda_walk"} < {tool.name for tool in session.tools}
        assert "start with corridor_." in session.call("next_task", {}).text
        assert session.call("zelda_walk", {}).is_error
        assert session.call("corridor_jump", {}).text.startswith("You jump.")


def test_bad_input_is_refused_before_anything_is_served(corridors, capsys):
    assert main(["mcp", corridors, "--env", "max_step=3", "-o", "run"]) == 1
    said = capsys.readouterr()
    assert "Did you mean 'max_steps'" in said.err and not said.out and not Path("run").exists()
