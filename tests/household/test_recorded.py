"""The rules against what VirtualHome itself did."""

from itertools import groupby

from household_data import acts_of, change_of

from tiltyard.worlds.household._scene import Failure, SceneState


def test_every_recorded_case_agrees_in_both_dialects(reference):
    cases = sorted(reference.rows("vectors/cases"), key=lambda case: case["start"])
    assert len(cases) == 4168
    for start, group in groupby(cases, lambda case: case["start"]):
        graph = reference.graph(start)
        v1, v2 = SceneState(graph, "v1"), SceneState(graph, "v2")
        for case in group:
            acts = acts_of(case["program"])
            for scene, wanted in (v1, case["v1"]), (v2, case["v2"]):
                failure = None if wanted["ok"] else Failure(wanted["step"], wanted["reason"])
                assert scene.run(acts) == failure, (case["id"], scene.dialect)
            assert v2.change() == change_of(case["v2"]["total"]), case["id"]
            v2.undo()
            assert v1.mark() == len(case["v1"]["deltas"])
            for delta in reversed(case["v1"]["deltas"]):
                assert v1.change(v1.mark() - 1) == change_of(delta), (case["id"], v1.mark())
                v1.undo(v1.mark() - 1)


def test_released_programs_end_in_their_released_graphs(reference):
    count = 0
    for row, graph in reference.released():
        acts = acts_of(row["text"].splitlines())
        scene = SceneState(graph)
        assert scene.run(acts) is None, row["id"]
        assert scene.change() == change_of(row["final"]), row["id"]
        assert (SceneState(graph, "v2").run(acts) is None) == row["v2_ok"], row["id"]
        count += 1
    assert count == 419
