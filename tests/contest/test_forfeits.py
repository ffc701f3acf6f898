"""Scripts that fail, in any way, cost only their own match."""

from pathlib import Path

from tiltyard.agents._link import ALLOWANCE
from tiltyard.contest._controllers.individual import Individual, Script
from tiltyard.contest._games.config import load_config
from tiltyard.contest._matches import pool
from tiltyard.contest._matches.match import MatchSpec
from tiltyard.contest._matches.pool import play_match
from tiltyard.runtime._user_files import Bundle

SOURCE = b"""
import os
def idle(seen): return {}
def raises(seen): raise KeyError("lost")
def dies(seen): os._exit(3)
def hangs(seen):
    while True: pass
"""


def play(*names):
    environment = "1v1" if len(names) == 2 else "4_FFA"
    teams = tuple(
        (Individual(name, (Script("bad.py", name, Bundle(files=((Path("bad.py"), SOURCE),))),)),)
        for name in names
    )
    config = load_config("robostrike", {"SimulationSteps": 20})
    result = play_match(config, MatchSpec(environment, teams, 0))
    return result.steps, [score.error for (score,) in result.scores]


def test_the_others_play_on_in_a_match_of_four():
    steps, errors = play("idle", "raises", "dies", "idle")
    assert (steps, errors[0], errors[3]) == (20, None, None)
    assert "KeyError" in errors[1]
    assert "status 3" in errors[2]


def test_a_script_that_hangs_forfeits_and_the_next_match_is_played():
    assert play("idle", "idle") == (20, [None, None])  # compiles
    pool._child(()).process.clock[ALLOWANCE] = 0.5
    steps, errors = play("idle", "hangs")
    assert (steps, errors[0]) == (0, None)
    assert "0.5 s" in errors[1]
    assert play("idle", "idle") == (20, [None, None])
