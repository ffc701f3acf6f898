"""How a failed game ended."""

from tiltyard.core._task import OUT_OF_TIME, Ending
from tiltyard.worlds.mario._endings import FELL, TRAPPED
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.bound import SKY, farthest_column, reachable_cells
from tiltyard.worlds.mario._game.state import Record
from tiltyard.worlds.mario._game.ticks import GameState

_WALKERS = {lv.GOOMBA: "goomba", lv.SPINY: "spiny"}
_WALKERS |= {lv.RED_KOOPA: "red koopa", lv.GREEN_KOOPA: "green koopa"}
_KILLERS = _WALKERS | {kind + lv.WINGED: name for kind, name in _WALKERS.items()}
_KILLERS |= {lv.BULLET: "bullet", lv.PLANT: "plant", lv.SHELL: "shell"}


def death(header: Record) -> Ending:
    killer = _KILLERS.get(int(header["killer"]))
    return Ending(f"hit by a {killer}", is_fatal=True) if killer else FELL


def ending(state: GameState) -> Ending:
    """Time has merely run out, unless Mario could get neither to the exit nor back to the start."""
    header, mario = state.headers[0], state.bodies[0]
    if header["status"] == st.LOSE:
        return death(header)
    reached = reachable_cells(state)
    start = SKY + int(header["start_y"] // 16), int(header["start_x"] // 16)
    if farthest_column(reached) >= header["exit_x"] or reached[start]:
        return OUT_OF_TIME
    cells = state.cells.reshape(header["rows"], -1)
    beneath = cells[max(int(mario["y"] // 16), 0) :, int(mario["x"] // 16)] & lv.TILE_MASK
    return TRAPPED if mario["grounded"] or (beneath >= lv.LEDGE).any() else FELL
