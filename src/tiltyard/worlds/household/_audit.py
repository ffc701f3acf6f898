"""What may matter in a household task, and the agents that should not pass it."""

from collections.abc import Callable, Iterator, Sequence

from tiltyard.core._agent import Agent
from tiltyard.core._task import Action, Task
from tiltyard.core._world import Ablation, Options
from tiltyard.worlds.household._agents import BlindAgent, MemorylessAgent
from tiltyard.worlds.household._explain import name_of
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._knowledge import knowledge_of
from tiltyard.worlds.household._prover import start_of
from tiltyard.worlds.household._replay import play
from tiltyard.worlds.household._task import HouseholdTask, with_scene
from tiltyard.worlds.household._verbs import SEEING_VERBS

# The words of a goal that call for a tool, and the kinds of thing that will do.
_TOOLS = {
    "the knives": ({"CUT"}, {"knife", "scissors"}),
    "the cloths": ({"CLEAN", "WIPE", "SCRUB"}, {"cloth", "brush", "mop", "broom"}),
}


def ablations(task: Task, options: Options) -> Iterator[Ablation]:
    if not options.get("forbid"):
        for what, verb, is_expected in _restrictions(task, options):
            yield Ablation(what, task, {**options, "forbid": verb}, is_expected)
    content: HouseholdTask = task.content
    wishes = {word for condition in content.goal.conditions for word in condition.predicates}
    named, nodes = content.goal.nodes(), content.graph.nodes.values()
    for what, (words, kinds) in _TOOLS.items():
        tools = {n.id for n in nodes if knowledge_of(n).kinds & kinds and n.id not in named}
        if wishes & words and tools:
            yield Ablation(what, with_scene(task, _without(content.graph, tools)), options, False)


def _restrictions(task: Task, options: Options) -> Iterator[tuple[str, str, bool]]:
    """Yield each with its verb, and whether the task puts that obstacle in the goal's way."""
    scene, goal = start_of(task, options), task.content.goal
    unmet = [condition for condition in goal.conditions if not condition.is_met(scene)]
    yield "grabbing", "grab", False
    if any(scene.is_in_state(node, "CLOSED") for node in scene.ids):
        moved = (c.subjects for c in unmet if c.predicates[0] in ("ON", "INSIDE") and c.targets)
        is_shut_in = any(all(scene.enclosure(n) is not None for n in nodes) for nodes in moved)
        yield "opening", "open", is_shut_in
    devices = [c.subjects for c in unmet if c.kind == "state" and c.predicates == ("ON",)]
    if devices:
        yield "switching on", "switchon", False
    unplugged = [[scene.is_in_state(node, "PLUGGED_OUT") for node in nodes] for nodes in devices]
    if any(map(any, unplugged)):
        yield "plugging in", "plugin", any(map(all, unplugged))


def _without(graph: Graph, gone: set[int]) -> Graph:
    nodes = {number: node for number, node in graph.nodes.items() if number not in gone}
    return Graph(nodes, {edge for edge in graph.edges if gone.isdisjoint(edge[::2])})


def touched(task: Task, options: Options, actions: Sequence[Action]) -> list[str]:
    acts = (act for act in play(task, options, actions)[0] if act.verb not in SEEING_VERBS)
    names = (name_of(task.content.graph.nodes[node]) for act in acts for node in act.ids)
    return [f"the {name}" for name in dict.fromkeys(names)]


def trivial_agents(task: Task, options: Options) -> dict[str, Callable[..., Agent]]:
    """A pass by the memoryless one shows that nothing needed is hidden, so it plays only then."""
    agents: dict[str, Callable[..., Agent]] = {"blind": BlindAgent}
    if any(task.content.hiding_under(options)):
        agents["memoryless"] = MemorylessAgent
    return agents
