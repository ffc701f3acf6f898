"""Putting agents and items into a match, and back into it."""

from tiltyard.contest._controllers.senses import AGENT, NOTHING, OBJECT1
from tiltyard.contest._dotnet_random import draw
from tiltyard.contest._games.geometry import length, meets_square, solid_at
from tiltyard.contest._games.scene import NOBODY, Record, Scene
from tiltyard.core._kernels import inner_kernel, kernel

ANY_ITEM = NOTHING


@inner_kernel
def place(body: Record, x: float, y: float) -> None:
    """Bring a body in. Queries see it at once, as they do anything new."""
    body.x = body.seen_x = x
    body.y = body.seen_y = y
    body.is_present = True


@kernel
def send_home(body: Record) -> None:
    """Return a body to where it was laid out. Queries see that from the next step."""
    body.x, body.y, body.heading, body.aim = body.home_x, body.home_y, body.home_heading, 0.0


@kernel
def scatter(
    scene: Scene,
    index: int,
    half_span: float,
    from_agents: float,
    from_items: float,
    item_tag: int,
    is_square: bool,
    tries: int,
) -> None:
    """Place a body at random, clear of solids and this far from agents and from items.

    Only items with `item_tag` count, unless it is ANY_ITEM. With `is_square` a heading is drawn
    too, and a unit square must fit. The last try stands regardless.
    """
    body = scene.bodies[index]
    x = y = 0.0
    for _ in range(tries):
        x = (2 * draw(scene.stream) - 1) * half_span
        y = (2 * draw(scene.stream) - 1) * half_span
        if is_square:
            body.heading = (90 - 360 * draw(scene.stream)) % 360
            is_clear = _square_fits(scene, index, x, y)
        else:
            is_clear = solid_at(scene.bodies, x, y, body.radius, index) == NOBODY
        if is_clear and _keeps_away(scene, x, y, from_agents, from_items, item_tag):
            break
    place(body, x, y)


@inner_kernel
def _square_fits(scene: Scene, index: int, x: float, y: float) -> bool:
    heading = scene.bodies[index].heading
    for body in scene.bodies:
        if body.is_present and body.is_solid and meets_square(body, x, y, 1.0, heading):
            return False
    return True


@inner_kernel
def _keeps_away(
    scene: Scene, x: float, y: float, from_agents: float, from_items: float, item_tag: int
) -> bool:
    for body in scene.bodies:
        is_item = body.tag >= OBJECT1 and not body.is_solid and item_tag in (body.tag, ANY_ITEM)
        least = from_agents if body.tag == AGENT else from_items if is_item else 0.0
        if body.is_present and length(body.x - x, body.y - y) < least:
            return False
    return True
