import re
from pathlib import Path

from tiltyard.cli._main import main

PAGE = (Path(__file__).parents[2] / "docs" / "templates.md").read_text(encoding="utf-8")


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_examples_do_what_the_page_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("reach.yaml").write_text(block("yaml"))
    command, _, output = block("console").partition("\n")
    assert main(command.split()[2:]) == 0
    assert capsys.readouterr().out == output

    assert [main(line.split()[1:]) for line in block("sh").splitlines()] == [0, 0]
    train, test = ([f.read_text() for f in Path(s).glob("0*.yaml")] for s in ("train", "test"))
    assert (len(train), len(test)) == (20, 5) and not set(train) & set(test)

    Path("reach.yaml").write_text(block("yaml").replace("cases: [1, 3]", "cases: [1, 2]"))
    assert main(["reach.yaml"]) == 1
    assert capsys.readouterr().err.endswith(block("text"))
