"""Animal-AI's Python package, in process; packs for Unity, and results imported from it.

The public modules have the names that `animalai` and `mlagents_envs` gave them.
"""

from typing import TYPE_CHECKING

from tiltyard.animalai import arenas as arenas
from tiltyard.animalai.play import play as play  # at once, or its module could take the name
from tiltyard.core._imports import export_lazily

if TYPE_CHECKING:
    from tiltyard.animalai.actions import AAIAction as AAIAction
    from tiltyard.animalai.actions import AAIActions as AAIActions
    from tiltyard.animalai.actions import stack_actions as stack_actions
    from tiltyard.animalai.agents import Braitenberg as Braitenberg
    from tiltyard.animalai.agents import RandomActionAgent as RandomActionAgent
    from tiltyard.animalai.base_env import ActionTuple as ActionTuple
    from tiltyard.animalai.base_env import DecisionSteps as DecisionSteps
    from tiltyard.animalai.base_env import TerminalSteps as TerminalSteps
    from tiltyard.animalai.environment import AnimalAIEnvironment as AnimalAIEnvironment
    from tiltyard.animalai.exception import UnityActionException as UnityActionException
    from tiltyard.animalai.exception import UnityEnvironmentException as UnityEnvironmentException
    from tiltyard.animalai.executable import find_executable as find_executable
    from tiltyard.animalai.raycastparser import RayCastObjects as RayCastObjects
    from tiltyard.animalai.raycastparser import RayCastParser as RayCastParser
    from tiltyard.animalai.wrappers import AnimalAIGymnasiumWrapper as AnimalAIGymnasiumWrapper
    from tiltyard.animalai.wrappers import UnityToGymnasiumWrapper as UnityToGymnasiumWrapper
    from tiltyard.animalai.wrappers import make_animalai_vec_env as make_animalai_vec_env

export_lazily(globals())
