"""The options that take things out of an arena or forbid a skill, applied to its blueprint."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._world import Options
from tiltyard.worlds.arena._blueprint import ArenaPlan, plan_of
from tiltyard.worlds.arena._config import Arena
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.records import NONE, Table, Tables

REMOVALS = ("ramps", "blocks", "buttons")
RESTRICTIONS = (*REMOVALS, "pushing", "leaping")

_PLANS: WeakKeyDictionary[Arena, dict[tuple[str, ...], ArenaPlan]] = WeakKeyDictionary()


def switched_off(options: Options) -> tuple[str, ...]:
    return tuple(name for name in RESTRICTIONS if not options.get(name, True))


def is_of_kind(things: Table, removal: str) -> NDArray[np.bool_]:
    """Tell, for each thing, whether this one of `REMOVALS` takes it out."""
    column, value = {
        "ramps": ("shape", const.WEDGE),
        "blocks": ("role", const.BLOCK),
        "buttons": ("tag", const.Tag.PILLAR_BUTTON),
    }[removal]
    return np.asarray(things[column] == value)


def plan_without(arena: Arena, without: tuple[str, ...]) -> ArenaPlan:
    """Return an arena's plan with these options switched off."""
    if not without:
        return plan_of(arena)
    plans = _PLANS.setdefault(arena, {})
    if without not in plans:
        plans[without] = _restrict(plan_of(arena), without)
    return plans[without]


def _restrict(plan: ArenaPlan, without: tuple[str, ...]) -> ArenaPlan:
    blueprint = type(plan.blueprint)(*(table.copy() for table in plan.blueprint))
    rules, things = blueprint.rules[0], blueprint.things
    rules["forbids_leaps"] = "leaping" in without
    for removal in set(without).intersection(REMOVALS):
        things["is_removed"] |= is_of_kind(things, removal)
    for trigger in blueprint.triggers[things["is_removed"][blueprint.triggers["thing"]]]:
        # They can never run, and the prover's bounds should not have to allow for them.
        first, count = trigger["first_operation"], trigger["operation_count"]
        unused = list(_operation_tree(blueprint.operations, first, count))
        blueprint.operations["code"][unused] = const.NOTHING
    if "blocks" in without or "pushing" in without:
        is_block = is_of_kind(things, "blocks")
        things["body"][is_block], rules["body_count"] = NONE, rules["ball_end"]
        for index in np.flatnonzero(is_block & things["is_from_operation"]):
            things["latch"][index] = rules["latch_count"]  # a fixed thing appears by its latch
            rules["latch_count"] += 1
    counts = {"bodies": int(rules["body_count"]), "latches": int(rules["latch_count"])}
    return plan._replace(blueprint=blueprint, sizes=tuple(Tables(*plan.sizes)._replace(**counts)))


def _operation_tree(operations: Table, first: int, count: int) -> Iterator[int]:
    for index in range(first, first + count):
        yield index
        if (operation := operations[index])["code"] in (const.PICK_ONE, const.LIMIT):
            yield from _operation_tree(operations, operation["first"], operation["count"])
