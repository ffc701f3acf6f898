import re
import shlex
import shutil
from pathlib import Path

from tiltyard.cli._demo import TEMPLATES
from tiltyard.cli._main import main
from tiltyard.evaluation._store.store import Store

PAGE = (Path(__file__).parents[2] / "docs/agents.md").read_text("utf-8")


def test_the_pages_examples_run_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(TEMPLATES / "detour.yaml", tmp_path)
    for name, text in re.findall(r"Save this as `(\S+)`:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL):
        Path(name).write_text(text)
    commands = re.findall(r"```sh\ntiltyard (.*)\n", PAGE)
    assert len(commands) == 4
    for command in map(shlex.split, commands):
        assert main([*command, "--no-prove"]) == 0
        with Store.open(command[-1]) as store:
            assert {episode.error for episode in store.episodes()} == {None}
