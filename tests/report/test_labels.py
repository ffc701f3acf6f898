import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.evaluation._analysis.outcomes import Outcomes
from tiltyard.evaluation._store.records import Entry
from tiltyard.evaluation._store.store import Store
from tiltyard.report._labels import Labels, find_factors, rank_factors


def factors_of(rows, origins=("a.yaml",)):
    """Deal the rows of labels to the origins in turn."""
    entries = (
        Entry(
            name=str(n),
            world="w",
            task_id=str(n),
            path="",
            origin=origins[n % len(origins)],
            labels=row,
        )
        for n, row in enumerate(rows)
    )
    return find_factors(Labels(entries))


def test_constant_and_unique_labels_get_no_table():
    factors, crowded = factors_of({"lab": "ours", "note": f"task {n}"} for n in range(50))
    assert (factors, crowded) == ([], ["note"])


def test_many_numbers_are_gathered_into_ranges():
    [factor], _ = factors_of({"length": str(n)} for n in range(100))
    assert factor.values == ["0 to 19", "20 to 39", "40 to 59", "60 to 79", "80 to 99"]
    assert factor.levels.tolist() == [n // 20 for n in range(100)]


def test_values_are_sorted_as_people_would():
    values = ["-3", "2.5", "10", "Level 2", "level 10"]
    [factor], _ = factors_of({"x": value} for value in reversed(values))
    assert factor.values == values


def test_labels_that_split_alike_are_shown_once_in_words():
    rows = [{"size": "(1, 5, 1)", "wall": "high"}, {"size": "(1, 1, 1)", "wall": "low"}] * 3
    [factor], _ = factors_of(rows)
    assert (factor.name, factor.aliases) == ("wall", ("size",))


def test_a_name_that_two_templates_use_is_compared_within_each():
    rows = [{"template": name, "x": x} for name, x in ("a1", "b3", "a2", "b4")] * 2
    factors, _ = factors_of(rows, ("one/a.yaml", "b.yaml"))
    assert [(factor.name, factor.source, factor.values) for factor in factors] == [
        ("template", None, ["a", "b"]),
        ("x", "a", ["1", "2"]),
        ("x", "b", ["3", "4"]),
    ]


def test_a_label_of_plain_files_is_compared_across_them():
    [factor], crowded = factors_of(
        ({"skill": "ab"[n % 2]} for n in range(30)), [f"{n}.yaml" for n in range(30)]
    )
    assert (factor.name, factor.source, len(factor.entries), crowded) == ("skill", None, 30, [])


@given(
    st.lists(
        st.dictionaries(st.sampled_from("ab"), st.text(max_size=4) | st.floats().map(str)),
        max_size=40,
    )
)
def test_each_entry_keeps_its_own_value(rows):
    for factor in factors_of(rows)[0]:
        assert sorted(set(factor.levels)) == list(range(len(factor.values)))
        if not factor.is_ranged:
            shown = [factor.values[level] for level in factor.levels]
            assert shown == [rows[entry][factor.name] for entry in factor.entries]


def test_among_many_idle_labels_false_findings_are_rare_and_a_true_one_is_found(make_run):
    rng = np.random.default_rng(0)
    rows = [{f"c{k}": str(rng.integers(2 + k % 5)) for k in range(20)} for _ in range(80)]
    with Store.open(
        make_run([{"name": f"t{n}"} for n in range(80)], {"a": lambda *_: True})
    ) as store:
        outcomes = Outcomes.read(store)
    factors, _ = factors_of(rows)

    def clear_findings(chance):
        ranking = rank_factors(factors, outcomes, rng.random(80) < chance, outcomes.played)
        return [finding.factor.name for finding in ranking.findings if finding.is_significant]

    assert sum(bool(clear_findings(0.5)) for _ in range(100)) <= 10  # uncorrected, about 64
    assert clear_findings(np.array([0.9 if row["c0"] == "1" else 0.2 for row in rows])) == ["c0"]


def test_suites_that_share_a_template_are_compared_across_the_run():
    rows = [
        {"template": "a.yaml" if n % 3 else "b.yaml", "suite": "xyz"[n % 3], "wall": str(n % 2)}
        for n in range(30)
    ]
    factors, _ = factors_of(rows)
    [suite] = [factor for factor in factors if factor.name == "suite"]
    assert (suite.source, suite.values, len(suite.entries)) == (None, ["x", "y", "z"], 30)
    assert {factor.source for factor in factors if factor.name == "wall"} == {"a.yaml", "b.yaml"}
