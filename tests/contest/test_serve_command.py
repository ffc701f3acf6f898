"""`tiltyard contest serve` as a user starts and stops it."""

import json
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from service_support import FREE_PORTS, Service, service, wanderers

from tiltyard.cli._main import main
from tiltyard.contest._games.config import follow_config

PROGRAM = "import sys; from tiltyard.cli._main import main; sys.exit(main())"


@pytest.fixture
def taken():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_it_serves_follows_its_configuration_and_stops_cleanly(tmp_path):
    config = tmp_path / "conf.json"
    settings = {"ProblemDomain": "Robostrike", "SimulationSteps": 10, **FREE_PORTS}
    config.write_text(json.dumps(settings | {"IndividualsSourceJSON": "C:\\giant\\"}))
    flags = ["--config", config, "--root", tmp_path, "--port", "0", "--communicators", "2"]
    command = [sys.executable, "-c", PROGRAM, "contest", "serve", *flags, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            rows = [json.loads(process.stdout.readline()) for _ in range(4)]
            servers = Service(tmp_path, [(row["role"], row["address"]) for row in rows])
            assert "StdDeviation" in servers.fitnesses(wanderers(4))[0]["additionalValues"]
            config.write_text("{")
            assert "conf.json" in servers.refusal()
            config.write_text(json.dumps(settings | {"RatingSystemType": 2}))
            assert "KFactor" in servers.fitnesses()[0]["additionalValues"]
            process.send_signal(signal.SIGTERM)
            output, messages = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, output) == (0, b"") and b"Traceback" not in messages


@pytest.mark.parametrize(("name", "given"), [("ears.json", "ears.json#1"), ("run#1", "run#1")])
def test_one_of_a_files_configurations_is_followed_too(tmp_path, name, given):
    current = None
    for steps in 10, 200:
        run = {"UnityConfiguration": {"ProblemDomain": "Collector", "SimulationSteps": steps}}
        (tmp_path / name).write_text(json.dumps({"Configurations": [run, run]}))
        current = current or follow_config(str(tmp_path / given), {}, quirks=False)
        assert current().steps == steps


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--port {taken}", "port {taken} is taken"),
        ("--env CoordinatorURI=http://localhost:{taken}/", "change CoordinatorURI"),
        ("--host 192.0.2.1", "Give --token"),
        ("--env StartCommunicatorURI=http://192.0.2.1:0/", "Give --token"),
        ("--only coordinator --env IndividualsSourceJSON=C:\\giant", "--individuals DIR"),
        ("--individuals ..", "outside the root"),
        ("--root absent", "no such folder"),
        ("--port 70000", "no port 70000"),
        ("--evaluator simple", "seats"),
    ],
)
def test_what_cannot_start_says_why(tmp_path, monkeypatch, capsys, taken, flags, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TILTYARD_TOKEN", raising=False)
    usual = ["--config", "robostrike", "--root", ".", "--port", "0"]
    usual += [f"--env={key}={value}" for key, value in FREE_PORTS.items()]
    assert main(["contest", "serve", *usual, *flags.format(taken=taken).split()]) == 1
    assert cause.format(taken=taken) in capsys.readouterr().err


def test_communicators_take_the_next_free_ports(tmp_path, taken):
    settings = {"StartCommunicatorURI": f"http://localhost:{taken}/"}
    with service(tmp_path, settings=settings, roles=("communicator",), communicators=2) as servers:
        first, second = (urlsplit(url).port for url in servers.communicators)
    assert taken < first < second < taken + 100
