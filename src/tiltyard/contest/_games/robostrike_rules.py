"""RoboStrike's step. Bodies are the tanks, each tank's missiles, the pick-ups, then the walls."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._controllers.program import Minds
from tiltyard.contest._controllers.senses import (
    AMMO,
    HEALTH,
    OBJECT2,
    OBJECT3,
    SHIELD,
    SHOOT,
    TURRET,
)
from tiltyard.contest._dotnet_random import draw
from tiltyard.contest._games.engine import (
    Tape,
    begin_decision,
    drive,
    end_step,
    later,
    think,
    tick_clock,
    visit_sector,
)
from tiltyard.contest._games.geometry import direction, gap
from tiltyard.contest._games.scene import NOBODY, Scene, Table
from tiltyard.contest._games.spawning import ANY_ITEM, place, scatter, send_home
from tiltyard.core._kernels import inner_kernel, kernel

HALF_ARENA = 10.0
MUZZLE = 0.6
BLAST_RADIUS = 0.225
PLACING_TRIES = 101
DEATHMATCH = 1


class Battle(NamedTuple):
    rules: Table  # one row, of the configuration's parameters
    tanks: Table
    missiles: NDArray[np.float64]  # (tanks, missiles) when each runs out
    taken: NDArray[np.int64]  # (tanks, stocks) pick-ups
    spawned: NDArray[np.int64]  # (stocks,)


@kernel
def start(scene: Scene, battle: Battle) -> None:
    for tank in range(len(battle.tanks)):
        draw(scene.stream)  # GIANT spends a number on each team
        _restock(scene, battle, tank)
    for index in range(len(scene.bodies)):
        if not scene.bodies[index].is_solid:
            _spawn_pick_up(scene, battle, index, scene.bodies[index].tag)


@kernel
def play(scene: Scene, battle: Battle, minds: Minds, tape: Tape) -> None:
    while not scene.clock[0].is_over:
        think(scene, minds, tape)
        advance(scene, battle)


@kernel
def advance(scene: Scene, battle: Battle) -> None:
    begin_decision(scene)
    while True:
        _step(scene, battle)
        if end_step(scene):
            return


@inner_kernel
def _step(scene: Scene, battle: Battle) -> None:
    tanks, rules = range(len(battle.tanks)), battle.rules[0]
    for tank in tanks:
        if scene.bodies[tank].is_present:
            _act(scene, battle, tank)
    tick_clock(scene)
    for tank in tanks:
        if scene.bodies[tank].is_present:
            _pick_up(scene, battle, tank)
    for tank in tanks:
        for number in range(battle.missiles.shape[1]):
            _fly(scene, battle, tank, number)
    alive = 0
    for tank in tanks:
        if scene.bodies[tank].is_present:
            alive += 1
            visit_sector(scene.bodies[tank], 5.0, 4, 4)
            me = battle.tanks[tank]
            me.life += 1
            me.longest_life = max(me.longest_life, me.life)
    scene.clock[0].is_over = alive <= 1 and not rules.quirks


@inner_kernel
def _act(scene: Scene, battle: Battle, tank: int) -> None:
    rules, clock, body, me = battle.rules[0], scene.clock[0], scene.bodies[tank], battle.tanks[tank]
    drive(scene, tank, rules.AgentMoveSpeed, rules.AgentRotationSpeed)
    body.aim += scene.efforts[tank, TURRET] * rules.AgentTurrentRotationSpeed * clock.step_s
    stocks = scene.senses.gauges[tank]
    if scene.efforts[tank, SHOOT] <= 0 or stocks[AMMO] <= 0 or clock.time_s < me.loaded_s:
        return
    number = me.fired % battle.missiles.shape[1]
    missile = scene.bodies[_missile_index(battle, tank, number)]
    dx, dy = direction(body.heading + body.aim)
    place(missile, body.x + MUZZLE * dx, body.y + MUZZLE * dy)
    missile.vx, missile.vy = rules.MissleLaunchSpeed * dx, rules.MissleLaunchSpeed * dy
    battle.missiles[tank, number] = later(scene, rules.DestroyMissileAfter)
    me.loaded_s = later(scene, rules.MissileShootCooldown)
    me.fired += 1
    stocks[AMMO] = max(stocks[AMMO] - 1, 0)


@inner_kernel
def _missile_index(battle: Battle, tank: int, number: int) -> int:
    return int(len(battle.tanks) + tank * battle.missiles.shape[1] + number)


@inner_kernel
def _fly(scene: Scene, battle: Battle, tank: int, number: int) -> None:
    own = _missile_index(battle, tank, number)
    missile, clock = scene.bodies[own], scene.clock[0]
    if not missile.is_present:
        return
    missile.x += missile.vx * clock.step_s
    missile.y += missile.vy * clock.step_s
    met = NOBODY
    for index in range(len(scene.bodies)):
        body = scene.bodies[index]
        is_in_the_way = body.is_present and body.is_solid and index != own and index != tank
        if is_in_the_way and gap(body, missile.x, missile.y) < BLAST_RADIUS:
            met = index
            break
    missile.is_present = met == NOBODY and clock.time_s < battle.missiles[tank, number]
    if 0 <= met < len(battle.tanks):
        _hit(scene, battle, tank, met)


@inner_kernel
def _hit(scene: Scene, battle: Battle, shooter: int, victim: int) -> None:
    rules, stocks = battle.rules[0], scene.senses.gauges[victim]
    battle.tanks[shooter].hits += 1
    battle.tanks[victim].hits_taken += 1
    if stocks[SHIELD] > 0:
        stocks[HEALTH] -= rules.MissileDamage / 2
        is_spent = stocks[SHIELD] < 2 * rules.MissileDamage
        stocks[SHIELD] = 0 if is_spent else stocks[SHIELD] - rules.MissileDamage
    else:
        stocks[HEALTH] -= rules.MissileDamage
    if stocks[HEALTH] > 0:
        return
    if rules.GameScenarioType != DEATHMATCH:
        scene.bodies[victim].is_present = False
        battle.tanks[shooter].kills += not rules.quirks
        return
    battle.tanks[shooter].kills += 1
    _restock(scene, battle, victim)
    send_home(scene.bodies[victim])
    if rules.AgentRespawnType:
        span, apart = HALF_ARENA - rules.ArenaOffset, rules.MinPowerUpDistanceFromAgents
        scatter(scene, victim, span, apart, 0.0, ANY_ITEM, True, PLACING_TRIES)


@inner_kernel
def _restock(scene: Scene, battle: Battle, tank: int) -> None:
    rules, stocks = battle.rules[0], scene.senses.gauges[tank]
    stocks[HEALTH], stocks[SHIELD] = rules.AgentStartHealth, rules.AgentStartShield
    stocks[AMMO] = rules.AgentStartAmmo
    battle.tanks[tank].spawns += 1
    battle.tanks[tank].life = 0


@inner_kernel
def _pick_up(scene: Scene, battle: Battle, tank: int) -> None:
    rules, me, stocks = battle.rules[0], scene.bodies[tank], scene.senses.gauges[tank]
    most = rules.MaxHealth, rules.MaxShield, rules.MaxAmmo
    gains = rules.HealthPowerUpValue, rules.ShieldPowerUpValue, rules.AmmoPowerUpValue
    for index in range(len(scene.bodies)):
        item = scene.bodies[index]
        stock = _stock_of(item.tag)
        if not item.is_solid and stocks[stock] < most[stock] and gap(item, me.x, me.y) < me.radius:
            stocks[stock] = min(stocks[stock] + gains[stock], most[stock])
            battle.taken[tank, stock] += 1
            item.is_present = False
            _spawn_pick_up(scene, battle, index, ANY_ITEM)


@inner_kernel
def _spawn_pick_up(scene: Scene, battle: Battle, index: int, kept_from: int) -> None:
    rules = battle.rules[0]
    span, from_tanks = HALF_ARENA - rules.ArenaOffset, rules.MinPowerUpDistanceFromAgents
    scatter(
        scene, index, span, from_tanks, rules.MinPowerUpDistance, kept_from, False, PLACING_TRIES
    )
    battle.spawned[_stock_of(scene.bodies[index].tag)] += 1


@inner_kernel
def _stock_of(tag: int) -> int:
    return AMMO if tag == OBJECT2 else HEALTH if tag == OBJECT3 else SHIELD
