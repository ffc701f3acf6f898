"""The reference cases of faults that users met, each with the output that is right."""

import json
import shutil

import pytest

from tiltyard.cli._main import main


@pytest.mark.parametrize("area", ["results", "household", "mario", "arena"])
def test_each_case_comes_out_right(area, shared, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(
        shutil.copytree(shared / "faults", tmp_path / "faults", copy_function=shutil.copyfile)
    )
    (tmp_path / "faults").chmod(0o755)
    cases = json.loads((shared / "faults" / "cases.json").read_text())
    cases = [case for case in cases if case["area"] == area]
    assert cases
    for case in cases:
        status, (out, err) = main(case["argv"]), capfd.readouterr()
        expect = case["expect"]
        assert expect.keys() <= {"status", "stdout_has", "stdout_lacks", "stderr_lacks"}
        assert status == expect.get("status", status), case["id"]
        assert all(text in out for text in expect.get("stdout_has", ())), case["id"]
        assert not any(text in out for text in expect.get("stdout_lacks", ())), case["id"]
        assert not any(text in err for text in expect.get("stderr_lacks", ())), case["id"]
