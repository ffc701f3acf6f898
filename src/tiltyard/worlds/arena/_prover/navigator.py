"""A terrain with its distance fields. The states of an episode mostly share them."""

import math
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._prover import terrain as grid
from tiltyard.worlds.arena._prover.fields import (
    FIELD_ROW,
    NO_WAY,
    UNREACHED,
    BucketQueue,
    approach,
    run_dijkstra,
    touch,
)
from tiltyard.worlds.arena._prover.terrain import CELL, CELLS, LAYERS, Terrain
from tiltyard.worlds.arena._rules.records import NONE, Table, Tables

Balls = NDArray[np.float64]  # rows of x, y, z, radius and a cost of going there

MISS_LEEWAY = 12.0
KEPT_NAVIGATORS = 6  # as many as one proof may use
KEPT_FIELDS = 24  # by each, in each direction; one takes 200 kB


@dataclass(frozen=True)
class _Survey:
    """What a terrain is built from. Equal surveys give equal terrains and fields."""

    contents: bytes  # all that matters in the two fields below
    tables: Tables = field(compare=False)
    hazards: Table = field(compare=False)
    squeeze: float
    can_push: bool
    can_leap: bool


def navigator_of(
    batch: Batch, hazards: Table, squeeze: float, can_push: bool, can_leap: bool
) -> "Navigator":
    """Survey slot 0 as it stands. The batch must not change afterward."""
    sim = batch.slot_tables()
    places = [sim.bodies[name][hazards] for name in ("x", "y", "z", "radius")]
    tables = sim.rules["solid_count"], sim.parts, sim.things["role"], hazards, *places
    contents = b"|".join(table.tobytes() for table in tables)
    return _navigator(_Survey(contents, batch.tables, hazards, squeeze, can_push, can_leap))


@lru_cache(KEPT_NAVIGATORS)
def _navigator(survey: _Survey) -> "Navigator":
    terrain = Terrain(
        np.zeros(grid.SPOT_COUNT, grid.SPOT),
        np.zeros(CELLS**2, np.int64),
        np.empty(grid.MAX_MOVES, grid.MOVE),
    )
    grid.build_terrain(
        survey.tables, terrain, survey.hazards, survey.squeeze, survey.can_push, survey.can_leap
    )
    return Navigator(survey.tables, terrain)


class Navigator:
    """Its fields are shared, and must not be changed."""

    def __init__(self, tables: Tables, terrain: Terrain) -> None:
        self._tables, self.terrain = tables, terrain
        # Not methods, so that no cycle keeps a navigator's memory from being freed.
        self._inward = lru_cache(KEPT_FIELDS)(partial(_inward_field, tables, terrain))
        self._outward = lru_cache(KEPT_FIELDS)(partial(_outward_field, terrain))

    def field_to(self, balls: Balls, target: int = NONE) -> Table:
        """Return the distances to the nearest of these places of the body `target`."""
        return self._inward(balls.tobytes(), target)

    def field_from(self, balls: Balls, body: int = NONE, *, within: Table = None) -> Table:
        """Return the distances from the spots nearest these places, among those `within` reach."""
        for leeway in (0.0, MISS_LEEWAY):
            distances = _touching(self._tables, self.terrain, balls, leeway)["distance"]
            spots = np.flatnonzero(distances < UNREACHED)
            if within is not None:
                spots = spots[within["distance"][spots] < NO_WAY]
            if len(spots):
                spots = spots[distances[spots] == distances[spots].min()]
                break
        return self._outward(tuple(spots.tolist()), body)

    def distances(self, field: Table, balls: Balls) -> NDArray[np.float64]:
        """Return, for each ball, the field's least value where the agent would touch it."""
        distances = np.empty(len(balls))
        approach(self._tables, self.terrain, field, balls, distances)
        return distances

    def way_length(self, field: Table, centre: tuple[float, float, float], radius: float) -> float:
        """Return the plain length, penalties aside, of an outward field's way to a ball."""
        ball = np.array([[*centre, radius, 0]])
        ends = np.flatnonzero(_touching(self._tables, self.terrain, ball, 0.0)["distance"] == 0)
        cells, spot = [], ends[np.argmin(field["distance"][ends])] if len(ends) else NONE
        while spot != NONE:
            cells.append(divmod(spot // LAYERS, CELLS))
            spot = field[spot]["toward"]
        # Every fourth cell, so that the grid's zigzag does not count.
        return CELL * sum(map(math.dist, cells[::4], [*cells[4::4], *cells[-1:]]))


def _inward_field(tables: Tables, terrain: Terrain, places: bytes, target: int) -> Table:
    balls = np.frombuffer(places).reshape(-1, 5).copy()
    started = _touching(tables, terrain, balls, 0.0)
    touch(tables, terrain, balls[-1:], MISS_LEEWAY, started)
    return _finish(terrain, started, target, is_outward=False)


def _outward_field(terrain: Terrain, spots: tuple[int, ...], body: int) -> Table:
    started = _empty_field()
    started["distance"][list(spots)] = 0
    return _finish(terrain, started, body, is_outward=True)


def _touching(tables: Tables, terrain: Terrain, balls: Balls, leeway: float) -> Table:
    started = _empty_field()
    touch(tables, terrain, balls, leeway, started)
    return started


def _empty_field() -> Table:
    empty = np.empty(grid.SPOT_COUNT, FIELD_ROW)
    empty["distance"], empty["toward"] = UNREACHED, NONE
    return empty


def _finish(terrain: Terrain, started: Table, body: int, *, is_outward: bool) -> Table:
    run_dijkstra(terrain, started, BucketQueue.empty(), body, is_outward)
    return started
