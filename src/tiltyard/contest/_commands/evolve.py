"""`tiltyard contest evolve`."""

import argparse
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from tiltyard.contest._commands.flags import add_config_flags, config_from
from tiltyard.contest._commands.rules import add_rules_flags, rules_from_flags
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import FOLDER, check_output
from tiltyard.runtime._progress import console, progress_bar, resumable
from tiltyard.terminal._console import print_row
from tiltyard.terminal._flags import (
    Commands,
    add_json_flag,
    add_output_flag,
    add_workers_flag,
    at_least,
    workers_from,
)

if TYPE_CHECKING:
    from tiltyard.contest._evolution import Generation, Trial

POPULATION = 100


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser(
        "evolve",
        help="evolve behaviour trees for a game",
        description="Evolve behaviour trees by genetic programming, then play the best against "
        "the first generation's best on fresh seeds. Repeat the command to resume it.",
    )
    add_config_flags(parser)
    add_output_flag(parser, "DIR", "the folder for the trees and the checkpoint", required=True)
    parser.add_argument(
        "--population",
        type=at_least(2),
        default=POPULATION,
        metavar="N",
        help=f"trees in a generation ({POPULATION})",
    )
    parser.add_argument(
        "--generations",
        type=at_least(1),
        metavar="N",
        help="generations in all; raise it to go on (about three minutes' worth)",
    )
    add_workers_flag(parser)
    add_json_flag(parser, "a row for each new generation, then the trial")
    add_rules_flags(parser)
    parser.set_defaults(handler=_evolve)


def _evolve(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._evolution import Evolution, check_population, usual_generations
    from tiltyard.contest._evolution_folder import claim
    from tiltyard.contest._local_play import referees

    check_output(arguments.output, FOLDER)
    config, notes = config_from(arguments), console(stderr=True)
    rules = rules_from_flags(config, arguments)
    check_population(arguments.population, rules)
    with claim(arguments.output, config, rules, arguments.population) as folder:
        generation = folder.load()
        done = generation.number if generation else 0
        total = arguments.generations or max(usual_generations(config), done)
        if done > total:
            cause = f"this folder holds {done:,} generations, more than {total:,}."
            raise InputError(Problem(f"{cause} Ask for as many, or name another.", folder.path))
        if done:
            notes.print(f"Resuming after generation {done:,}.")
        with resumable(notes), referees(config, workers_from(arguments)) as play:
            evolution = Evolution(config, rules, arguments.population, play)
            with progress_bar("Evolving", total, done) as advance:
                while generation is None or generation.number < total:
                    generation = evolution.after(generation)
                    folder.save(generation)
                    advance(1, description=_show_generation(generation, arguments.json))
            best = evolution.best_of(generation.ranked, generation.first_best)
            folder.write_trees(generation, best)
            trial = evolution.trial(best, generation.first_best)
    _show_trial(trial, folder.path, arguments.json)
    return 0


def _show_generation(generation: "Generation", as_json: bool) -> str:
    """Print a row if asked to, and return the label of the progress bar."""
    if as_json:
        print_row(
            {
                "generation": generation.number,
                "best_fitness": generation.best_fitness,
                "mean_fitness": generation.mean_fitness,
                "mean_nodes": fmean(2 + tree.size for tree in generation.ranked),
            }
        )
    return f"Evolving, mean fitness {generation.mean_fitness:.1f}"


def _show_trial(trial: "Trial", folder: Path, as_json: bool) -> None:
    from tiltyard.contest._evolution_folder import BEST, FIRST_BEST, POPULATION

    wins = trial.wins
    if as_json:
        print_row(
            {
                "win_rate": wins.value,
                "low": wins.low,
                "high": wins.high,
                "wins": wins.passes,
                "draws": trial.draws,
                "matches": wins.episodes,
                "fitness": trial.fitness,
                "first_best_fitness": trial.rival_fitness,
                "best": str(folder / BEST),
                "first_best": str(folder / FIRST_BEST),
                "population": str(folder / POPULATION),
            }
        )
        return
    console().print(
        f"The best tree beat the first generation's best in {wins.passes} of {wins.episodes} "
        f"matches on fresh seeds, and drew {trial.draws}.\n"
        f"Win rate: {wins.value:.1%} (95% interval {wins.low:.1%} to {wins.high:.1%})\n"
        f"Mean fitness, of which lower is better: {trial.fitness:.1f} against "
        f"{trial.rival_fitness:.1f}\n"
        f"Wrote {folder / BEST}, {FIRST_BEST} and {POPULATION}."
    )
