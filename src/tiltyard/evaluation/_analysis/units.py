"""Which episodes are repeats of each other, and so form one unit of the statistics."""

import json
from collections import defaultdict
from collections.abc import Hashable

from tiltyard.core._world import default_instance_key
from tiltyard.evaluation._runs.study import SUITE_LABEL
from tiltyard.evaluation._store.records import Proof
from tiltyard.evaluation._store.store import Store


class Units:
    """Numbers the units of a run by instance key. Each distinct instance is one, except that:

    - Tasks drawn with `--sample` stand for their template, so each is a cluster of its instances.
    - Where a world gives every seed a key of its own, instances count as distinct only if their
      proofs or features differ.
    """

    def __init__(self, store: Store) -> None:
        self._sampled = _sampled_tasks(store)
        self._numbers: dict[Hashable, int] = {}
        self._by_instance: dict[str, int] = {}

    def add(self, proof: Proof) -> None:
        unit: Hashable = proof.instance
        if proof.task_id in self._sampled:
            unit = proof.task_id
        elif proof.instance == default_instance_key(proof.task_id, proof.seed, proof.options):
            solution = None if proof.found_kind else proof.verdict.solution
            unit = proof.task_id, json.dumps([proof.prover_kind, solution, proof.features])
        self._by_instance[proof.instance] = self._numbers.setdefault(unit, len(self._numbers))

    def __getitem__(self, instance: str) -> int:
        if instance not in self._by_instance:  # it has no proof
            self._by_instance[instance] = self._numbers.setdefault(instance, len(self._numbers))
        return self._by_instance[instance]


def _sampled_tasks(store: Store) -> set[str]:
    settings = store.about().get("settings", {})
    if not any(part.get("sample") for part in (settings, *settings.get("suites", {}).values())):
        return set()
    by_template = defaultdict(set)
    for entry in store.entries():
        suite = settings.get("suites", {}).get(entry.labels.get(SUITE_LABEL), settings)
        if suite.get("sample") and "template" in entry.labels:
            by_template[entry.origin].add(entry.task_id)
    return {task for tasks in by_template.values() if len(tasks) > 1 for task in tasks}
