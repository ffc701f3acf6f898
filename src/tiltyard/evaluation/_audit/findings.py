"""An audit's rows, with each finding in words, and their counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from tiltyard.core._errors import InputError, first_few, join_words, suggest
from tiltyard.evaluation._audit.held import HOLD, NOTHING
from tiltyard.evaluation._audit.trivial import RANDOM, RANDOM_EPISODES

Row: TypeAlias = dict[str, Any]

TRIVIAL, WITHOUT, DUPLICATE, IMPOSSIBLE = "trivial", "without", "duplicate", "impossible"
CATEGORIES = (TRIVIAL, WITHOUT, DUPLICATE, IMPOSSIBLE)
MAX_NAMED = 3  # held actions, in a sentence
MAX_GROUPS = 40  # of a label that is chosen unasked

_PREFERRED_LABELS = ("family", "category", "folder", "folder2", "template", "difficulty")
_REFUTED = "The prover called it impossible, yet it was passed. Please report this, with the task."


def make_row(entry: Mapping[str, Any], evidence: Mapping[str, Any]) -> Row:
    """Join a task's place among the sources with what a worker found out."""
    if "error" in evidence:
        return {"path": entry["path"], "error": f"{entry['task']}: {evidence['error']}"}
    is_solvable = evidence["verdict"] == "solvable"
    findings = list(_findings(entry, evidence))
    shortcuts = [
        {"agent": each["agent"], "without": None, "actions": each["actions"]}
        for each in evidence["trivial"]
    ] + [
        {"agent": None, "without": each["what"], "actions": each["solution"]}
        for each in evidence["without"]
        if _is_shortcut(each)
    ]
    return {
        "task": entry["task"],
        "path": entry["path"],
        "world": entry["world"],
        "verdict": evidence["verdict"],
        "trivial": [each["agent"] for each in evidence["trivial"]],
        "without": [
            {key: each[key] for key in ("what", "verdict", "reason")}
            for each in evidence["without"]
        ],
        "needs": [
            each["what"]
            for each in evidence["without"]
            if is_solvable and each["verdict"] == "impossible"
        ],
        "touched": evidence["touched"],
        "duplicate_of": entry["duplicate_of"],
        "findings": [sentence for _, sentence in findings] + [_REFUTED] * evidence["is_refuted"],
        "flags": [flag for flag, _ in findings],
        "shortcuts": shortcuts,
        "reason": evidence["reason"],
        "solution": evidence["solution"],
        "task_id": entry["task_id"],
        "seed": entry["seed"],
        "labels": entry["labels"],
    }


def _is_shortcut(ablation: Mapping[str, Any]) -> bool:
    return bool(ablation["is_expected"] and ablation["verdict"] == "solvable")


def _findings(entry: Mapping[str, Any], evidence: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield each finding's flag, by which it is counted, and its sentence."""
    passes = {each["agent"]: each["passes"] for each in evidence["trivial"]}
    if passes.pop(NOTHING, None):
        yield "trivial: nothing", "Doing nothing passes."
    if held := [name.removeprefix(HOLD) for name in passes if name.startswith(HOLD)]:
        words = join_words(held)
        if len(held) > MAX_NAMED:
            words = f"any of {len(held)} actions ({first_few(held, MAX_NAMED)})"
        yield "trivial: one action held", f"Holding {words} passes."
    for name, count in passes.items():
        if name == RANDOM:
            yield "trivial: random", f"Random play passes {count} of {RANDOM_EPISODES} episodes."
        elif not name.startswith(HOLD):
            yield f"trivial: {name}", f"The {name} agent passes."
    for each in filter(_is_shortcut, evidence["without"]):
        yield f"without: {each['what']}", f"It can be passed without {each['what']}."
    if entry["duplicate_of"]:
        how = ", with its parts in another order" * entry["is_reordered"]
        yield DUPLICATE, f"It is the same task as {entry['duplicate_of']}{how}."
    if evidence["verdict"] == "impossible":
        reason = evidence["reason"].rstrip(".")
        yield IMPOSSIBLE, f"It is impossible. {reason[:1].upper()}{reason[1:]}."


def describe_flag(flag: str) -> str:
    """Return what follows "tasks" in a table of flags."""
    category, _, what = flag.partition(": ")
    if category == TRIVIAL:
        agents = {NOTHING: "doing nothing", RANDOM: "random play"}
        is_held = what == "one action held"
        return f"Passed by {what if is_held else agents.get(what, f'the {what} agent')}"
    return f"Passed without {what}" if category == WITHOUT else category.capitalize()


@dataclass
class Tally:
    """Counts of tasks."""

    tasks: int = 0
    flagged: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)
    categories: Counter[str] = field(default_factory=Counter)
    names: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by flag
    # By thing, how many solvable tasks have each verdict without it.
    without: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Tally":
        tally = cls()
        for row in rows:
            tally.tasks += 1
            tally.flagged += bool(row["findings"])
            tally.verdicts[row["verdict"]] += 1
            tally.categories.update({flag.partition(":")[0] for flag in row["flags"]})
            for flag in row["flags"]:
                tally.names[flag].append(row["task"])
            for each in row["without"] if row["verdict"] == "solvable" else ():
                tally.without[each["what"]][each["verdict"]] += 1
        return tally

    def flags(self) -> list[str]:
        """Return those that occur, by category and then the commonest first."""
        return sorted(
            self.names, key=lambda f: (CATEGORIES.index(f.partition(":")[0]), -len(self.names[f]))
        )


def check_label(label: str, labels: Iterable[Mapping[str, str]]) -> None:
    known = dict.fromkeys(["world", *(name for each in labels for name in each)])
    if label not in known:
        raise InputError(f"no task has the label {label!r}. {suggest(label, known)}")


def tally_by_label(rows: Sequence[Row], label: str | None) -> tuple[str, dict[str, Tally]] | None:
    """Count by a label's values. Without one, take the first usual label that divides the tasks."""
    for name in [label] if label else [*_PREFERRED_LABELS, "world"]:
        groups: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            groups[({"world": row["world"]} | row["labels"]).get(name, "(none)")].append(row)
        if label or 1 < len(groups) <= MAX_GROUPS:
            values = sorted(groups, key=int) if all(map(str.isdecimal, groups)) else list(groups)
            return name, {value: Tally.of(groups[value]) for value in values}
    return None
