"""A terrain with the questions that the prover asks of it."""

import math

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._prover.fields import FIELD_ROW, NO_WAY, UNSEEN, approach, spread, touch
from tiltyard.worlds.arena._prover.heap import HEAP_ROW
from tiltyard.worlds.arena._prover.terrain import (
    CELL,
    CELLS,
    LAYERS,
    MAX_MOVES,
    MOVE,
    SPOT,
    SPOT_COUNT,
    Terrain,
    survey,
)
from tiltyard.worlds.arena._rules.records import NONE, Table

Balls = NDArray[np.float64]  # rows of x, y, z, radius and a cost of going there

MISS_LEEWAY = 12.0


class Guide:
    def __init__(
        self, batch: Batch, hazards: NDArray[np.bool_], *, squeeze: float, can_push: bool
    ) -> None:
        """Survey slot 0 as it stands. The batch must stay so while the guide is in use."""
        self._sims = batch.tables
        self._heap = np.empty(MAX_MOVES + SPOT_COUNT, HEAP_ROW)
        self.terrain = Terrain(
            np.zeros(SPOT_COUNT, SPOT), np.zeros(CELLS**2, np.int64), np.empty(MAX_MOVES, MOVE)
        )
        survey(batch.tables, self.terrain, hazards, squeeze, can_push)

    def field_to(self, balls: Balls, target: int = NONE) -> Table:
        """Return the distances to the nearest of these places of the body `target`."""
        field = self._start(balls, 0.0)
        touch(self._sims, self.terrain, balls[-1:], MISS_LEEWAY, field)
        spread(self.terrain, field, self._heap, target, False)
        return field

    def field_from(self, balls: Balls, body: int = NONE, *, within: Table = None) -> Table:
        """Return the distances from the spots nearest these places, among those `within` reach."""
        for leeway in (0.0, MISS_LEEWAY):
            field = self._start(balls, leeway)
            distances = field["distance"]
            if within is not None:
                distances[within["distance"] >= NO_WAY] = UNSEEN
            if (least := distances.min()) < UNSEEN:
                distances[:] = np.where(distances == least, 0, UNSEEN)
                break
        spread(self.terrain, field, self._heap, body, True)
        return field

    def distances(self, field: Table, balls: Balls) -> NDArray[np.float64]:
        """Return, for each ball, the field's least value where the agent would touch it."""
        distances = np.empty(len(balls))
        approach(self._sims, self.terrain, field, balls, distances)
        return distances

    def way_length(self, field: Table, centre: tuple[float, float, float], radius: float) -> float:
        """Return the plain length, tolls aside, of an outward field's way to a ball."""
        ends = np.flatnonzero(self._start(np.array([[*centre, radius, 0]]), 0.0)["distance"] == 0)
        cells, spot = [], ends[np.argmin(field["distance"][ends])] if len(ends) else NONE
        while spot != NONE:
            cells.append(divmod(spot // LAYERS, CELLS))
            spot = field[spot]["toward"]
        # Every fourth cell, so that the grid's zigzag does not count.
        return CELL * sum(map(math.dist, cells[::4], [*cells[4::4], *cells[-1:]]))

    def _start(self, balls: Balls, leeway: float) -> Table:
        field = np.empty(SPOT_COUNT, FIELD_ROW)
        field["distance"], field["toward"] = UNSEEN, NONE
        touch(self._sims, self.terrain, balls, leeway, field)
        return field
