"""The worlds, of which none imports another, and what a new one is made of."""

from typing import TYPE_CHECKING

from tiltyard.core._imports import export_lazily

if TYPE_CHECKING:
    from tiltyard.core._drawing import Circle as Circle
    from tiltyard.core._drawing import Drawing as Drawing
    from tiltyard.core._drawing import Figure as Figure
    from tiltyard.core._drawing import Line as Line
    from tiltyard.core._drawing import Polygon as Polygon
    from tiltyard.core._drawing import Pose as Pose
    from tiltyard.core._drawing import Text as Text
    from tiltyard.core._errors import InputError as InputError
    from tiltyard.core._errors import Problem as Problem
    from tiltyard.core._family import Family as Family
    from tiltyard.core._family import StableRandom as StableRandom
    from tiltyard.core._fields import read_fields as read_fields
    from tiltyard.core._identity import hash_text as hash_text
    from tiltyard.core._options import Choice as Choice
    from tiltyard.core._options import Number as Number
    from tiltyard.core._options import Switch as Switch
    from tiltyard.core._sim import Sim as Sim
    from tiltyard.core._sim import Steps as Steps
    from tiltyard.core._source import Source as Source
    from tiltyard.core._task import Ending as Ending
    from tiltyard.core._task import Task as Task
    from tiltyard.core._task import Verdict as Verdict
    from tiltyard.core._text import BadCallError as BadCallError
    from tiltyard.core._text import Expert as Expert
    from tiltyard.core._text import TextView as TextView
    from tiltyard.core._text import Tool as Tool
    from tiltyard.core._text import ToolCall as ToolCall
    from tiltyard.core._world import Ablation as Ablation
    from tiltyard.worlds._base import BaseWorld as BaseWorld
    from tiltyard.worlds._env import TaskEnv as TaskEnv

export_lazily(globals())
