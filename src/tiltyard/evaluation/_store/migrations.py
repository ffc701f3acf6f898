"""How a run's store is brought from each older format to the next."""

import json
import sqlite3
from dataclasses import astuple

from tiltyard.agents._naming import migrate_target
from tiltyard.core._endings import AGENT_ERROR
from tiltyard.core._redaction import hide_secrets, redact_agent, redact_command
from tiltyard.core._task import PASSED
from tiltyard.runtime._database import to_json

# Format 1 had only Mario's tile model.
MARIO_OPTIONS = {"physics": "tiles", "mode": "small", "seconds": 200}
# A new store is made with these too, so the two cannot differ.
ADDED_IN_FORMAT_3 = (
    "ALTER TABLE episodes ADD COLUMN ending TEXT",
    "ALTER TABLE episodes ADD COLUMN explanation TEXT",
    "ALTER TABLE episodes ADD COLUMN tokens_in INTEGER",
    "ALTER TABLE episodes ADD COLUMN tokens_out INTEGER",
    "ALTER TABLE episodes ADD COLUMN transcript BLOB",
    "ALTER TABLE agents ADD COLUMN tokens_spent INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE agents ADD COLUMN price_in REAL",
    "ALTER TABLE agents ADD COLUMN price_out REAL",
    """CREATE TABLE replies (
        entry TEXT NOT NULL, agent TEXT NOT NULL, number INTEGER NOT NULL, turn INTEGER NOT NULL,
        request TEXT NOT NULL, reply TEXT NOT NULL, PRIMARY KEY (entry, agent, number, turn)
    )""",
)


def from_format_1(db: sqlite3.Connection) -> None:
    """Count agents' errors as failures, name built-in agents and physics, and take out keys."""
    mario = "(SELECT task_id FROM entries WHERE world = 'mario')"
    patch = "SET options = json_patch(options, ?)"
    db.execute(f"UPDATE proofs {patch} WHERE task_id IN {mario}", [to_json(MARIO_OPTIONS)])
    is_mario = f"instance IN (SELECT instance FROM proofs WHERE task_id IN {mario})"
    db.execute(f"UPDATE episodes {patch} WHERE {is_mario}", [to_json(MARIO_OPTIONS)])
    db.execute("CREATE TABLE scenes (path TEXT PRIMARY KEY, gzipped BLOB NOT NULL)")
    db.execute("ALTER TABLE tasks ADD COLUMN scene TEXT REFERENCES scenes")
    db.execute("ALTER TABLE entries ADD COLUMN seed INTEGER")
    db.execute("ALTER TABLE episodes ADD COLUMN timeout_s REAL")
    db.execute(
        """CREATE TABLE data_files (agent INTEGER NOT NULL REFERENCES agents, path TEXT NOT NULL,
        digest TEXT NOT NULL, PRIMARY KEY (agent, path))"""
    )
    db.create_function("hide_secrets", 1, hide_secrets)
    db.execute("UPDATE episodes SET error = hide_secrets(error) WHERE error IS NOT NULL")
    db.execute(
        """UPDATE episodes SET passed = 0, steps = json_array_length(actions)
        WHERE passed IS NULL AND match = '' AND error NOT LIKE 'Not played: %'"""
    )
    db.execute("UPDATE episodes SET passed = 0 WHERE match != '' AND error IS NOT NULL")
    about = {key: json.loads(value) for key, value in db.execute("SELECT * FROM about")}
    if about.get("command"):
        about["command"] = redact_command(about["command"])
    for facts in about.get("imports", {}).values():
        facts["command"] = redact_command(facts.get("command", ()))
    if "players" in about:
        db.create_function("redact_agent", 1, redact_agent)
        db.execute("UPDATE agents SET name = redact_agent(name)")
        about["players"] = {redact_agent(name): own for name, own in about["players"].items()}
        for setup, player in (item for own in about["players"].values() for item in own.items()):
            player["options"] |= MARIO_OPTIONS if setup.partition(" (")[0] == "mario" else {}
            player["target"] = redact_agent(migrate_target(player["target"]))
            player["code"] = {
                part.rpartition("/")[2] if part.startswith("/") else part: digest
                for part, digest in (player["code"] or {}).items()
            }
    if "mario" in (env := about.get("settings", {}).get("env", {})):
        env["mario"] |= MARIO_OPTIONS
    for suite in about.get("settings", {}).get("suites", {}).values():
        if "mario" in suite:
            suite["mario"]["env"]["physics"] = "tiles"
        for world in (value for value in suite.values() if isinstance(value, dict)):
            world["agents"] = [redact_agent(name) for name in world["agents"]]
    rows = [(to_json(value), key) for key, value in about.items()]
    db.executemany("UPDATE about SET value = ? WHERE key = ?", rows)


def from_format_2(db: sqlite3.Connection) -> None:
    """Add the endings that need no replay. `tiltyard explain` finds the others."""
    for statement in ADDED_IN_FORMAT_3:
        db.execute(statement)
    for ending, condition in (PASSED, "passed"), (AGENT_ERROR, "NOT passed AND error IS NOT NULL"):
        query = f"UPDATE episodes SET ending = ? WHERE match = '' AND {condition}"
        db.execute(query, [to_json(astuple(ending))])
