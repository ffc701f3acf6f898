"""Make tasks for agents, prove them solvable, play agents on them and see why they fail."""

from typing import TYPE_CHECKING

from tiltyard.core._imports import export_lazily
from tiltyard.core._version import __version__ as __version__

if TYPE_CHECKING:
    from tiltyard.animalai._import import import_results as import_results
    from tiltyard.animalai._pack import pack as pack
    from tiltyard.api._audit import audit as audit
    from tiltyard.api._demos import demos as demos
    from tiltyard.api._explain import explain as explain
    from tiltyard.api._results import diff as diff
    from tiltyard.api._results import export as export
    from tiltyard.api._runs import probe as probe
    from tiltyard.api._runs import run as run
    from tiltyard.api._tasks import check as check
    from tiltyard.api._tasks import families as families
    from tiltyard.api._tasks import load_tasks as load_tasks
    from tiltyard.api._tasks import task as task
    from tiltyard.api._train import train as train
    from tiltyard.builder._language.predictors import predict_blocks as predict_blocks
    from tiltyard.builder._pipeline import build_structure as build_structure
    from tiltyard.builder._scoring import score_builder as score_builder
    from tiltyard.contest._evolution.evolution import evolve_trees as evolve_trees
    from tiltyard.contest._ratings.table import rate as rate
    from tiltyard.contest._tournaments.tournament import tournament as tournament
    from tiltyard.core._agent import Agent as Agent
    from tiltyard.core._errors import InputError as InputError
    from tiltyard.core._family import Parameter as Parameter
    from tiltyard.core._task import Episode as Episode
    from tiltyard.core._task import Task as Task
    from tiltyard.core._task import Verdict as Verdict
    from tiltyard.core._world import World as World
    from tiltyard.integrations._mcp import mcp as mcp
    from tiltyard.integrations._trl import grpo_environment as grpo_environment
    from tiltyard.levels._compare import compare_encodings as compare_encodings
    from tiltyard.levels._evolve import evolve_levels as evolve_levels
    from tiltyard.levels._export import export_levels as export_levels
    from tiltyard.levels._gan.training import train_generator as train_generator
    from tiltyard.levels._level import Descriptor as Descriptor
    from tiltyard.levels._level import Level as Level
    from tiltyard.tasks._pool import TaskSampler as TaskSampler
    from tiltyard.tasks._space import TaskSpace as TaskSpace
    from tiltyard.training._curriculum import Curriculum as Curriculum
    from tiltyard.virtualhome._dataset.building import build_dataset as build_dataset
    from tiltyard.virtualhome._plans.batch import score_plans as score_plans
    from tiltyard.worlds._text_env import TextEnv as TextEnv

export_lazily(globals())
