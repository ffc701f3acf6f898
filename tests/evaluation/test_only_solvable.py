import subprocess
import sys
from pathlib import Path

import pytest

import tiltyard
from tiltyard.tasks._templates import select as _select


def verdicts(folder):
    return [row["verdict"] for row in tiltyard.check(folder)]


@pytest.mark.parametrize(
    ("flags", "kept", "dropped"),
    [
        ("", 3, "1 as impossible and 0 as unknown"),
        ("--budget 3 --world corridor", 2, "0 as impossible and 2 as unknown"),
        ("--env max_steps=3", 2, "2 as impossible and 0 as unknown"),
    ],
)
def test_gen_drops_and_counts_what_is_not_proved(lab, flags, kept, dropped):
    status, _, err = lab.command(f"gen {lab.template()} --only-solvable {flags} -o suite")
    assert status == 0 and dropped in err
    assert verdicts("suite") == ["solvable"] * kept


def test_a_sample_is_full_and_check_agrees_about_random_parts(lab):
    lab.task("t.yaml", goal="random", length=12, wall=f"!ProcList {list(range(1, 12))}")
    status, _, err = lab.command("sample t.yaml 20 --only-solvable --seed 3 -o suite")
    assert status == 0 and "dropped 0" not in err
    assert verdicts("suite") == ["solvable"] * 20


@pytest.mark.parametrize("command", ["gen-bulk all", "sample-bulk all 3 --unique"])
def test_bulk_goes_on_past_a_template_with_nothing_solvable(lab, command):
    lab.task("all/a.yaml", wall="!ProcList [1, 2]", length="!ProcList [8, 9]")
    Path(lab.template()).rename("all/walls.yaml")
    status, _, err = lab.command(f"{command} --only-solvable -o out")
    assert status == 1 and "a.yaml: of 4 different variations judged, dropped 4 as imp" in err
    assert verdicts("out") == ["solvable"] * 3


def test_gen_goes_through_a_long_stretch_of_impossible_variations(lab, monkeypatch):
    monkeypatch.setattr(_select, "MAX_REFUSALS_IN_A_ROW", 2)
    lab.task("t.yaml", goal=6, wall="!ProcList [1, 2, 3, 4, 5, 7]")
    assert lab.command("gen t.yaml --only-solvable --head 1 -o suite")[0] == 1
    assert lab.command("gen t.yaml --only-solvable -o suite")[0] == 0


def test_a_worlds_fault_is_not_taken_for_a_verdict(lab):
    status, _, err = lab.command(f"gen {lab.task(flaw='broken')} --only-solvable -o suite")
    assert status == 1 and "the prover tripped" in err and not Path("suite").exists()


def test_flags_for_proofs_are_refused_without_it(lab):
    with pytest.raises(SystemExit, match="2"):
        lab.command(f"gen {lab.template()} --budget 5")


def test_plain_gen_loads_no_world(lab):
    script = (
        "import sys; from tiltyard.cli._main import procgen; procgen(['walls.yaml', '--o', 's']);"
        "sys.exit(bool({'numpy', 'tiltyard.core._registry'} & sys.modules.keys()))"
    )
    lab.template()
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
    assert Path("s/meta.csv").exists()
