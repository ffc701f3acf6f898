import json
from pathlib import Path

import pytest

import tiltyard
from tiltyard.cli._main import main
from tiltyard.core import _picture

EXAMPLE = Path(__file__).parents[2] / "examples" / "probe"
GAME = "--game collector --env SimulationSteps=20"
WRITERS = {
    "run": "run signs.yaml --sample 2 -a walkers.py:Superstitious",
    "probe": "probe signs.yaml --budget 20 -a walkers.py:Superstitious",
    "audit": "audit signs.yaml --sample 1",
    "tournament": f"contest tournament {GAME}",
    "archive": "levels evolve mario --evals 5 --segments 1 --encoding direct",
    "comparison": "levels compare --evals 5 --segments 1 --encoding direct --scheme wwr,sum-dsl "
    "--rooms 2 --seeds 1",
    "evolution": f"contest evolve {GAME} --population 2 --generations 1",
}
READERS = {
    "report {0}": "run probe audit tournament archive comparison",
    "export {0}": "run probe tournament",
    "replay {0} --size 64": "run probe tournament",
    "diff {0} {0}": "run",
    "levels page {0}": "archive comparison",
    "levels export {0} -o suite": "archive",
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    top = tmp_path_factory.mktemp("folders")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(EXAMPLE)
        for kind, line in WRITERS.items():
            assert main([*line.split(), "-o", str(top / kind)]) == 0
    return top


@pytest.fixture
def tell(folders, monkeypatch, capsys):
    monkeypatch.chdir(folders)
    capsys.readouterr()
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.mark.parametrize("line", READERS)
def test_each_folder_is_read_or_refused_by_its_kind(tell, line):
    for kind in WRITERS:
        status, out, message = tell(line.format(kind))
        if kind in READERS[line].split():
            assert status == 0 and out, message
        else:
            said = message.partition("this is ")[2].split()[1].strip(",")
            assert (status, out, said) == (1, "", kind) and "`tiltyard " in message
    assert "Name a folder that `tiltyard " in tell(line.format("."))[2]


def test_a_folder_may_be_named_by_its_store(tell):
    for line in ("report probe", "export run", "replay --size 64 tournament"):
        assert tell(f"{line}/results.sqlite") == tell(line)
    assert tell("report archive/archive.sqlite") == tell("report archive")


def test_every_page_gives_its_provenance(tell):
    for kind in READERS["report {0}"].split():
        page = Path(tell(f"report {kind}")[1].strip()).read_text(encoding="utf-8")
        block = page.partition('id="provenance"')[2]
        assert " ".join(WRITERS[kind].split()[:2]) in block
        assert f"tiltyard {tiltyard.__version__}" in block


def test_a_match_is_counted_in_decisions(tell, monkeypatch):
    captions = []
    monkeypatch.setattr(
        _picture, "with_caption", lambda image, text: captions.append(text) or image
    )
    for line, unit in (
        ("replay run", "step"),
        ("replay tournament", "decision"),
        (f"contest play {GAME}", "decision"),
    ):
        assert tell(f"{line} --size 64")[0] == 0
        assert captions[-1].splitlines()[-1].startswith(f"{unit} ")


def test_shipped_individuals_go_by_name_without_a_game(tell):
    assert tell("contest convert Hunter sniper -o two.json")[0] == 0
    first, named = (tell(f"contest draw {name} --json")[1] for name in ("two.json#0", "hunter"))
    assert first == named and len([*map(json.loads, named.splitlines())]) > 3
    assert "Did you mean 'hunter'" in tell("contest draw huntr")[2]


def test_the_seed_of_draw_moves_its_matches(tell):
    line = "contest draw seeker --game collector --env SimulationSteps=400"
    first, second = (tell(f"{line} --seed {seed}") for seed in (1, 2))
    assert second != first == tell(f"{line} --env InitialSeed=1")
