"""A floor plan with the goal beneath it. Whatever changes is marked from that step on."""

import textwrap
from collections.abc import Hashable, Iterator, Sequence

from tiltyard.core._drawing import Circle, Drawing, Figure, Point, Pose, Shape, Text
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.household import _floor_plan as floor_plan
from tiltyard.worlds.household._bounds import refute
from tiltyard.worlds.household._explain import name_of
from tiltyard.worlds.household._floor_plan import CHANGED, PAPER, WANTED, WIDTH, rectangle, tag
from tiltyard.worlds.household._landmarks import Landmarks
from tiltyard.worlds.household._replay import replay
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._sim import Report
from tiltyard.worlds.household._task import HouseholdTask
from tiltyard.worlds.household._terms import STRUCTURE_CLASSES
from tiltyard.worlds.household._verbs import SEEING_VERBS, Act

LINE = 3.0  # the height of a line of the caption
TITLE_COLUMNS, TITLE_LINES = 80, 5
MAX_LISTED = 8  # conditions of the goal
MAX_FRAMES = 500  # in which captions are shown; each is a figure of its own
MAX_MARKED = 24  # nodes of the goal

_HIDDEN, _SHOWN = Pose(0, 0, scale=0), Pose(0, 0)


def draw(
    task: Task, options: Options, actions: Sequence[Action], verdict: Verdict | None
) -> Drawing:
    content: HouseholdTask = task.content
    scene = SceneState(content.graph, options["dialect"] or content.dialect)
    is_impossible = verdict is not None and verdict.kind == "impossible"
    trajectory = _Trajectory(content, scene, is_impossible)
    for report in replay(task, options, actions):
        trajectory.add_step(report)
    height = trajectory.caption_top + 3.5 * LINE
    paper = rectangle(floor_plan.Rectangle(0, 0, WIDTH, height), PAPER)
    return Drawing(
        width=WIDTH,
        height=height,
        background=[paper, *trajectory.background()],
        figures=trajectory.figures(),
        trail_width=0.25,
        frame_count=len(actions) + 1,
        frame_s=0.7,
        still_frame=min(len(actions), MAX_FRAMES),
    )


class _Trajectory:
    """Follows an episode: where things are, and which marks and captions show, in each frame."""

    def __init__(self, task: HouseholdTask, scene: SceneState, is_impossible: bool) -> None:
        self._task, self._scene = task, scene
        self._refutation = None
        if is_impossible:
            self._refutation = refute(scene, task.goal) or Landmarks(scene, task.goal).refute()
        self._plan = plan = floor_plan.FloorPlan(scene)
        self._nodes = scene.start.nodes
        self._wanted = [n for n in task.goal.nodes() if n != scene.agent][:MAX_MARKED]
        listed = min(len(task.goal.conditions), MAX_LISTED + 1)
        self._title = textwrap.wrap(task.title, TITLE_COLUMNS, max_lines=TITLE_LINES) or [""]
        self._goal_top = plan.height + LINE * (len(self._title) + 0.7)
        self.caption_top = self._goal_top + LINE * (0.1 + listed)
        self._starts = {
            node.id: plan.place(node.id)
            for node in self._nodes.values()
            if node.id not in (*plan.boxes, scene.agent)
            and node.class_name not in STRUCTURE_CLASSES
        }
        room = scene.room(scene.agent)
        self._path = [plan.place(scene.agent if room is None else room)]
        self._tracks = {n: [self._starts[n]] for n in self._wanted if n in self._starts}
        self._tracks |= {n: [at] for n in self._starts if (at := self._carried_at(n))}
        self._moved: set[int] = set()
        self._changed_state: set[int] = set()
        self._shown: dict[Hashable, tuple[list[Shape], list[Pose]]] = {}
        self._note_overlays(Report())

    def add_step(self, report: Report) -> None:
        scene, frame, act = self._scene, len(self._path), report.act
        if act:
            scene.step(act)
        self._path.append(self._where_after(act))
        moved = set()
        if act:
            change = scene.change(scene.mark() - 1)
            self._changed_state.update(change.states)
            edges = (*change.added, *change.removed)
            moved = {a for a, how, _ in edges if how in ("ON", "INSIDE")} & self._starts.keys()
            moved |= {b for _, how, b in edges if how.startswith("HOLDS")} & self._starts.keys()
            for node in moved | (change.states.keys() & self._starts.keys()):
                self._tracks.setdefault(node, [self._starts[node]] * frame)
        self._moved |= moved
        for node, track in self._tracks.items():
            is_put = node in moved and scene.support(node) is not None  # or else it stays
            at = self._carried_at(node) or (self._plan.place(node) if is_put else track[-1])
            track.append(at)
        self._note_overlays(report)

    def background(self) -> Iterator[Shape]:
        still = (at for node, at in self._starts.items() if node not in self._tracks)
        yield from floor_plan.scenery(self._plan, still, self._wanted)
        for number, line in enumerate(self._title):
            at = WIDTH / 2, self._plan.height + LINE * (number + 0.5)
            yield Text(at, line, 2.4, floor_plan.INK)

    def figures(self) -> list[Figure]:
        figures = []
        for number, (node, track) in enumerate(self._tracks.items()):
            colour = WANTED if node in self._wanted else CHANGED
            # Labels take turns above and below, since things often lie side by side.
            lift = (-1.5, 1.6, -3.1, 3.2)[number % 4]
            shapes: list[Shape] = [Circle((0, 0), 0.6, colour, PAPER, 0.15)]
            shapes += tag((0, lift), name_of(self._nodes[node]), colour)
            trail = CHANGED + "70" if node in self._moved else None
            figures.append(Figure(shapes, [Pose(*at) for at in track], trail))
        body = [Circle((0, 0), 1.2, floor_plan.PLAYER, PAPER, 0.25)]
        path = [Pose(*at) for at in self._path]
        figures.append(Figure(body, path, floor_plan.PLAYER + "70", is_player=True))
        for shapes, poses in self._shown.values():
            figures.append(Figure(shapes, poses + [_HIDDEN] * (len(poses) < len(self._path))))
        return figures

    def _where_after(self, act: Act | None) -> Point:
        if act is None or act.verb not in (*SEEING_VERBS, "SIT", "LIE"):
            return self._path[-1]
        node, scene = act.ids[0], self._scene
        if node == scene.agent or self._carried_at(node):
            return self._path[-1]
        x, y = self._at(node)
        room = scene.room(scene.agent)
        if room is None or act.verb in ("SIT", "LIE"):
            return x, y
        # Stand a little way into the room, so that the thing stays visible.
        middle_x, middle_y = self._plan.place(room)
        fraction = 4 / max(abs(middle_x - x) + abs(middle_y - y), 4)
        return x + (middle_x - x) * fraction, y + (middle_y - y) * fraction

    def _carried_at(self, node: int) -> Point | None:
        scene, (x, y) = self._scene, self._path[-1]
        bearer: int | None = node
        for height in range(3):
            if bearer is None:
                break
            for hand, side in ("HOLDS_RH", 1.6), ("HOLDS_LH", -1.6):
                if scene.is_related(scene.agent, hand, bearer):
                    return x + side, y - 0.8 * height
            bearer = scene.support(bearer)
            if bearer == scene.agent:
                return x, y - 1.5
        return None

    def _note_overlays(self, report: Report) -> None:
        frame = len(self._path) - 1
        if frame > MAX_FRAMES:
            return
        for shapes in (*self._state_marks(), *self._goal_lines(), *self._caption(report)):
            poses = self._shown.setdefault(repr(shapes), (shapes, []))[1]
            poses += [_HIDDEN] * (frame - len(poses)) + [_SHOWN]

    def _state_marks(self) -> Iterator[list[Shape]]:
        scene = self._scene
        for node in sorted(self._changed_state):
            if gained := sorted(scene.states(node) - self._nodes[node].states):
                x, y = self._at(node)
                box = self._plan.boxes.get(node)
                outline = [rectangle(box, None, CHANGED, 0.35)] if box else []
                yield [*outline, *tag((x, y + (1.7 if box else 3.2)), ", ".join(gained), CHANGED)]
        for node in self._refutation[1][:MAX_MARKED] if self._refutation else ():
            yield [Circle(self._at(node), 2.6, None, floor_plan.FAILED, 0.4)]

    def _at(self, node: int) -> Point:
        if node == self._scene.agent:
            return self._path[-1]
        return self._tracks[node][-1] if node in self._tracks else self._plan.place(node)

    def _goal_lines(self) -> Iterator[list[Shape]]:
        pairs = [(each, each.is_met(self._scene)) for each in self._task.goal.conditions]
        lines = [(condition.text[:70], is_met) for condition, is_met in pairs[:MAX_LISTED]]
        if rest := pairs[MAX_LISTED:]:
            lines.append((f"{len(rest)} more", all(is_met for _, is_met in rest)))
        for number, (text, is_met) in enumerate(lines):
            at = (WIDTH / 2, self._goal_top + LINE * number)
            status, colour = ("met", floor_plan.MET) if is_met else ("not met", WANTED)
            yield [Text(at, f"{text} ({status})", 2.0, colour)]

    def _caption(self, report: Report) -> Iterator[list[Shape]]:
        fault = report.message or (self._refutation and self._refutation[0]) or ""
        lines = [(report.step[:90], floor_plan.INK)] * (len(self._path) > 1)
        lines += [(line, floor_plan.FAILED) for line in textwrap.wrap(fault, 90, max_lines=2)]
        for number, (text, colour) in enumerate(lines):
            yield [Text((WIDTH / 2, self.caption_top + LINE * (number + 0.5)), text, 2.0, colour)]
