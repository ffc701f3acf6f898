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
_NOT_IN_STORAGE = {"CUT", "WIPE", "TYPE", "WATCH", "SWITCHON", "PLUGIN"}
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
    """Tell whether a person would pick a thing up before this step, though the rules let it be."""
    if scene.dialect != "strict" or act.verb not in _IN_THE_HAND | _NOT_IN_STORAGE:
        return False
    node, nodes = act.ids[0], scene.start.nodes
    thing = knowledge_of(nodes[node])
    is_handy = "GRABBABLE" in thing.properties and thing.size != "bulky"
    if not is_handy or node in scene.held() or scene.is_related(node, "ON", scene.agent):
        return False
    support = scene.support(node)
    is_stored = support is not None and scene.is_related(node, "INSIDE", support)
    return is_stored or act.verb in _IN_THE_HAND


def timely(unmet: Sequence[GoalCondition], agent: int) -> list[GoalCondition]:
    """Leave out what a person would put off until another of the conditions is met."""
    due = [a for a in unmet if not any(_waits_for(a, b, agent) for b in unmet if b is not a)]
    return due or list(unmet)


def _waits_for(a: GoalCondition, b: GoalCondition, agent: int) -> bool:
    mine, other = a.predicates[0], b.predicates[0]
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
    if a.kind == "action":  # settle down first
        return mine in _PASTIMES and b.kind != "action"
    if a.kind == "state":  # load a machine, or take it where it is needed, before starting it
        is_loading = not is_own or other == "INSIDE" or b.targets == a.subjects
        return mine == "ON" and b.kind == "relation" and is_loading
    # Wash, cut or use a thing before putting it away or on.
    is_preparing = other == "CLEAN" or (b.kind == "action" and other not in {"POUR", *_PASTIMES})
    return a.subjects != (agent,) and is_preparing and b.subjects in (a.subjects, a.targets)
