import json
from pathlib import Path


def test_demonstrations_keep_their_fields_and_are_known_as_ours(stored, command):
    stored("demos.jsonl", release="0.2.0")
    old = json.loads(Path("demos.jsonl").read_text("utf-8"))
    [new] = command("demos zelda:locks --sample 1 --difficulty 2 -o demos.jsonl --json")
    assert old.keys() <= new.keys() and old["task_id"] != new["task_id"]
    assert old["messages"][-1]["content"].endswith("You passed.")
