"""What `--concurrency` gives against a slow server, and an episode in each world on a real model.

    python benchmarks/llm.py [speed] [real]

`speed` runs the command against a loopback server that takes 1 s a reply. Its baseline is the
ceiling of one reply a second for each episode under way. `real` needs `transformers[serving]`.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psutil

import tiltyard

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from chat_server import ChatServer

CONCURRENCY, EPISODES = 64, 256
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ASYNC_AGENT = """
import asyncio, time

def note(name):
    with open(name, "a") as log:
        print(time.monotonic(), file=log)

class Waiter:
    def reset(self):
        note("starts.log")

    async def act(self, observation):
        await asyncio.sleep(1)
        note("replies.log")
        return 0
"""


def a_family_of_each_world() -> list[str]:
    return list({row["world"]: row["name"] for row in tiltyard.families()}.values())


def measure(folder: str, *arguments: str) -> tuple[float, float, float]:
    """Run the command. Return its seconds, CPU seconds, and all its processes' peak megabytes."""
    flags = ["--sample", str(EPISODES), "--concurrency", str(CONCURRENCY), "-o", "out"]
    command = [sys.executable, "-m", "tiltyard", "run", *arguments, *flags]
    started, peak, cpu_s = time.monotonic(), 0, sum(os.times()[2:4])
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            family = process, *process.children(recursive=True)
            peak = max(peak, sum(each.memory_info().rss for each in family))
        except psutil.Error:
            continue
        time.sleep(0.1)
    assert process.returncode == 0
    return time.monotonic() - started, sum(os.times()[2:4]) - cpu_s, peak / 1e6


def report(name: str, starts: list[float], replies: list[float], *cost: float) -> None:
    """Rate the time until the last episode starts, after which fewer are under way."""
    rate = sum(sent <= max(starts) for sent in replies) / (max(starts) - min(starts))
    whole_s, cpu_s, megabytes = cost
    print(f"{name}: {rate:.1f} replies a second of {CONCURRENCY}, in {megabytes:.0f} MB")
    print(f"  The whole command: {len(replies):,} replies, {whole_s:.0f} s, {cpu_s:.1f} CPU s")


def heard(messages: list[dict[str, Any]]) -> int:
    return hash(tuple(message["content"] for message in messages))


def model_speed(family: str) -> None:
    """The server gives the expert's calls, so that the worlds do all their usual work."""
    starts, replies, script = [], [], {}

    def slowly(request: dict[str, Any]) -> Any:
        starts.extend([time.monotonic()] * (len(request["messages"]) == 2))
        time.sleep(1)
        replies.append(time.monotonic())
        return script.get(heard(request["messages"]), "Let me think.")

    with closing(ChatServer(slowly)) as server, tempfile.TemporaryDirectory() as folder:
        tiltyard.run(family, "expert", Path(folder, "expert"), sample=EPISODES)
        for row in tiltyard.export(Path(folder, "expert"), transcripts=True):
            messages = row["messages"]
            script |= {heard(messages[:n]): messages[n] for n in range(2, len(messages), 2)}
        os.environ["OPENAI_BASE_URL"] = server.url
        report(family, starts, replies, *measure(folder, family, "-a", "llm:scripted"))


def speed() -> None:
    for family in a_family_of_each_world():
        model_speed(family)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mine.py").write_text(ASYNC_AGENT)
        cost = measure(
            folder, "zelda:locks", "-a", "mine.py:Waiter", "--env", "max_steps=4", "--no-prove"
        )
        logs = (Path(folder, name).read_text().split() for name in ("starts.log", "replies.log"))
        starts, replies = ([*map(float, log)] for log in logs)
        report("async def act", starts, replies, *cost)


@contextmanager
def real_server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    flags = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    pipes: Any = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([program, "serve", MODEL, *flags], **pipes) as process:
        try:
            assert process.stdout
            said = []
            for line in process.stdout:
                said.append(line)
                if "running on" in line:
                    break
            else:
                sys.exit("".join(said))
            threading.Thread(target=process.stdout.read, daemon=True).start()
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def real() -> None:
    options = f"llm:{MODEL} max_turns=2 max_tokens=24 temperature=0"
    agents = {"native": options, "text": f"{options} tools=text"}
    with real_server() as url, tempfile.TemporaryDirectory() as folder:
        os.environ["OPENAI_BASE_URL"] = url
        tiltyard.run(a_family_of_each_world(), agents, folder, sample=1, difficulty=1, timeout=600)
        for row in tiltyard.export(folder, transcripts=True):
            first = next(one for one in row["messages"] if one["role"] == "assistant")
            facts = ("world", "agent", "ending", "error", "steps", "tokens_in", "tokens_out")
            print(json.dumps({name: row[name] for name in facts} | {"said": first["content"]}))


def main() -> None:
    os.environ.pop("OPENAI_API_KEY", None)
    os.environ["no_proxy"] = ",".join(filter(None, [os.environ.get("no_proxy"), "127.0.0.1"]))
    for name in sys.argv[1:] or ("speed", "real"):
        {"speed": speed, "real": real}[name]()


if __name__ == "__main__":
    main()
