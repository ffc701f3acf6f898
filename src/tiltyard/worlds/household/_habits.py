"""What a person would choose, and in which order, where the rules of `strict` leave a choice."""

from collections.abc import Sequence

from tiltyard.worlds.household._goal import GoalCondition
from tiltyard.worlds.household._knowledge import Knowledge, Mask, knowledge_of
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._verbs import Act

_DISHES = "plate bowl cup drinking_glass hands_both dish metal"
_SIGHTS = "television drawing picture photoframe window mirror LOOKABLE"
# For a verb's first argument, or a kind of tool: classes, kinds or properties, the best first.
_USUAL = {
    use: tuple(choices.split())
    for uses, choices in {
        "SIT": "couch chair bench bed stool",
        "LIE": "bed couch",
        "EAT": "food_apple food_fruit food_bread food_cheese food_cereal food_snack EATABLE",
        "DRINK": "water juice milk soda DRINKABLE drinking_glass cup",
        "POUR": "water milk juice DRINKABLE SUBSTANCE",
        "CUT": "food_bread food_apple food_carrot food_cheese EATABLE",
        "TYPE": "keyboard laptop computer",
        "READ": "book newspaper magazine",
        "WATCH LOOKAT POINTAT TURNTO FIND": _SIGHTS,
        "WALK RUN": "table couch",
        "CARRY DROP RELEASE PUTBACK PUTIN PUTOBJBACK": "cup book",
        "WASH RINSE SCRUB": _DISHES,
        "WIPE": "table kitchen_counter desk SURFACES",
        "SQUEEZE": "sponge rag tooth_paste",
        "PUSH PULL MOVE": "chair",
        "TOUCH": "cat dog pillow GRABBABLE",
        "OPEN CLOSE": "window curtain cupboard door",
        "SWITCHON SWITCHOFF": "light tablelamp floor_lamp television",
        "PUTON": "clothes_jacket clothes_shirt",
        "TAP": "faucet shower",
        "COMPUTER": "computer",
        "KNIFE": "knife scissors",
        "CLOTH": "sponge rag paper_towel duster napkin cloth_napkin towel",
        "TOWEL": "towel cloth",
        "MOP": "mop rag sponge broom",
        "TABLE": "table kitchen_counter bathroom_counter desk nightstand",
        "STORAGE": "cupboard bookshelf filing_cabinet",
        "FOR_DRINK": "drinking_glass cup wine_glass bowl",
        "FOR_FOOD": "bowl pot sauce_pan fryingpan plate",
        "FOR_OTHER": "sink hands_both",
        "FOR_TOOTH_PASTE": "toothbrush",
        "FOR_DISH_SOAP": "sponge dishwasher sink",
        "FOR_LAUNDRY_DETERGENT FOR_DETERGENT": "washing_machine",
        "FOR_GROUND_COFFEE": "coffee_filter coffe_maker cup",
    }.items()
    for use in uses.split()
}
_IN_THE_HAND = {"EAT", "WASH", "RINSE", "SCRUB", "SQUEEZE"}
_NOT_IN_STORAGE = {"CUT", "WIPE", "TYPE", "WATCH", "SWITCHON", "PLUGIN", "POUR", "PUTBACK", "PUTIN"}
_MEALS = {"CUT", "EAT", "DRINK"}
_PASTIMES = {"READ", "TYPE", "WATCH", "LOOKAT"}


def unusualness(use: str, thing: Knowledge) -> int:
    """Return a thing's rank for a use, from 0. Tables are all as good as each other."""
    choices = _USUAL.get(use, ())
    for rank, word in enumerate(choices):
        if word == thing.class_name or word in thing.properties or word in thing.kinds:
            return 0 if use == "TABLE" else rank
    return len(choices)


def pouring_use(thing: Knowledge) -> str:
    """Return the use by which to rank what a thing is poured into."""
    if (own := f"FOR_{thing.class_name.upper()}") in _USUAL:
        return own
    return next((f"FOR_{k.upper()}" for k in ("drink", "food") if k in thing.kinds), "FOR_OTHER")


def verb_to_fill(thing: Knowledge, container: Knowledge) -> str:
    """Return the verb by which a thing gets INSIDE another: a carton goes in the sink whole."""
    has = container.properties
    can_pour = "SUBSTANCE" in thing.properties and has & {"RECIPIENT", "EATABLE", "BODY_PART"}
    is_whole = "TAP" in has or container.class_name == "trashcan"
    is_poured = can_pour and not is_whole and container.accepts(Mask.POURS_IN, thing)
    return "POUR" if is_poured else "PUTIN"


def is_picked_up_first(scene: SceneState, act: Act) -> bool:
    """Tell whether a person would first pick up a step's last argument, though no rule asks it."""
    if scene.dialect != "strict" or act.verb not in _IN_THE_HAND | _NOT_IN_STORAGE:
        return False
    node, nodes = act.ids[-1], scene.start.nodes
    thing = knowledge_of(nodes[node])
    is_handy = "GRABBABLE" in thing.properties and thing.size != "bulky"
    if not is_handy or node in scene.held() or scene.is_related(node, "ON", scene.agent):
        return False
    return act.verb in _IN_THE_HAND or storage_of(scene, node) is not None


def storage_of(scene: SceneState, node: int) -> int | None:
    """Return the thing that a node lies in, as opposed to on."""
    support = scene.support(node)
    return support if support is not None and scene.is_related(node, "INSIDE", support) else None


def undoing(scene: SceneState, act: Act) -> Act | None:
    """Return the step by which a person would shut what a step opened, or stop its water."""
    if act.verb not in ("OPEN", "SWITCHON"):
        return None
    has = knowledge_of(scene.start.nodes[act.ids[0]]).properties
    if act.verb == "SWITCHON":
        return Act("SWITCHOFF", act.ids) if "TAP" in has else None
    return Act("CLOSE", act.ids) if has & {"CONTAINERS", "CARTON"} else None


def is_never_left(scene: SceneState, node: int) -> bool:
    """Tell whether a person shuts a thing before walking off, even if it is needed again."""
    thing = knowledge_of(scene.start.nodes[node])
    return thing.class_name == "freezer" or "TAP" in thing.properties


def timely(unmet: Sequence[GoalCondition], scene: SceneState) -> list[GoalCondition]:
    """Leave out what a person would put off until another of the conditions is met."""
    due = [a for a in unmet if not any(_waits_for(a, b, scene) for b in unmet if b is not a)]
    return due or list(unmet)


def _waits_for(a: GoalCondition, b: GoalCondition, scene: SceneState) -> bool:
    mine, other, agent = a.predicates[0], b.predicates[0], scene.agent
    if a.kind == "action" and b.follows:
        return False  # the goal gives their order
    if mine == "SLEEP":
        return other not in ("SLEEP", "WAKEUP", "STANDUP")
    if mine == "WAKEUP":
        return other == "SLEEP"
    is_own = b.subjects == (agent,)
    if a.subjects == (agent,) and mine in ("ON", "SITTING", "LYING"):  # chores come first
        is_settling = is_own and other in ("ON", "SITTING", "LYING")
        return not (is_settling or b.follows or other in {"SLEEP", "WAKEUP", *_PASTIMES})
    if a.kind == "action":  # settle down first, and wash or fill a thing before using it
        prepared = b.subjects if other == "CLEAN" else b.targets if other == "INSIDE" else None
        is_unready = mine in _MEALS and prepared == a.subjects
        return b.kind != "action" and (mine in _PASTIMES or is_unready)
    if a.kind == "state":  # load a machine, or take it where it is needed, before starting it
        is_loading = not is_own or other == "INSIDE" or b.targets == a.subjects
        return mine == "ON" and b.kind == "relation" and is_loading
    if mine == other == "INSIDE" and a.targets == b.targets:
        return _fluidity(scene, a) > _fluidity(scene, b)
    # Wash, cut or use a thing before putting it away or on.
    is_preparing = other == "CLEAN" or (b.kind == "action" and other not in {"POUR", *_PASTIMES})
    is_serving = other in _MEALS and b.subjects == a.targets
    is_concerned = b.subjects in (a.subjects, a.targets) and not is_serving
    return a.subjects != (agent,) and is_preparing and is_concerned


def _fluidity(scene: SceneState, condition: GoalCondition) -> int:
    """Rank what goes into one container: the filter before the coffee, cereal before milk."""
    has = knowledge_of(scene.start.nodes[condition.subjects[0]]).properties
    return len(has & {"SUBSTANCE", "DRINKABLE"})
