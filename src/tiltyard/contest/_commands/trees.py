"""`tiltyard contest evolve`, `convert` and `draw`."""

import argparse

from tiltyard.contest._commands import common
from tiltyard.contest._tournaments.rules import RULE_FLAGS
from tiltyard.core._errors import InputError, plural
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_row

_RESULT = """\
The best tree beat the first generation's best in {wins} of {matches} matches on fresh seeds, \
and drew {draws}.
Win rate: {win_rate:.1%} (95% interval {low:.1%} to {high:.1%})
Mean fitness, of which lower is better: {fitness:.1f} against {first_best_fitness:.1f}
Wrote {best}, first_best.json and population.json."""


def add_commands(commands: flags.Commands) -> None:
    parser = flags.add_command(
        commands,
        "evolve",
        _evolve,
        "evolve behaviour trees for a game",
        "Evolve behaviour trees by genetic programming, then play the best against "
        "the first generation's best on fresh seeds. Repeat the command to resume it.",
    )
    common.add_config_flags(parser)
    meaning = "the folder for the trees and the checkpoint"
    flags.add_output(parser, "DIR", meaning, required=True)
    flags.add_count(parser, "--population", "trees in a generation", 100, lowest=2)
    flags.add_count(
        parser,
        "--generations",
        "generations in all; raise it to go on (about three minutes' worth)",
    )
    flags.add_workers(parser)
    flags.add_json(parser, "a row for each new generation, then the best tree's result")
    common.add_rules_flags(parser)

    convert = flags.add_command(
        commands,
        "convert",
        _convert,
        "move behaviour trees between the forms of EARS and Unity",
        "Write behaviour trees as one .json file in EARS's form, or as a folder of "
        "Individual_<i>.json in Unity's. Only files that Tiltyard wrote are replaced.",
    )
    convert.add_argument(
        "sources",
        nargs="+",
        metavar="TREES",
        help="a file of either form, FILE#3, a folder or the name of a shipped tree",
    )
    meaning = "a .json file for EARS's form, or a folder for Unity's"
    flags.add_output(convert, "FILE.json|FOLDER", meaning, required=True)

    draw = flags.add_command(
        commands,
        "draw",
        _draw,
        "show a tree or state machine, and how often each node ran",
        "Show a behaviour tree or state machine as an outline, printed or as a "
        "picture. With --config it plays matches first, and shows how often each node ran.",
    )
    draw.add_argument(
        "individual",
        metavar="INDIVIDUAL",
        help="a file, FILE#3 for one of many, or the name of one that ships",
    )
    draw.add_argument(
        "opponents", nargs="*", metavar="OPPONENT", help="whom it meets in the matches (itself)"
    )
    flags.add_output(draw, "FILE", "a picture (.png, .jpg)")
    common.add_config_flags(draw, required=False)
    flags.add_seeds(draw, 1, "matches with each opponent")
    flags.add_seed(draw, otherwise="InitialSeed")
    flags.add_json(draw, "each node with its level and ticks")


@common.printing_warnings()
def _evolve(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._evolution.evolution import evolve_trees

    on_row = print_row if arguments.json else None
    keywords = flags.keywords_for(evolve_trees, arguments, *RULE_FLAGS)
    *_, result = evolve_trees(**keywords, on_row=on_row)
    if not arguments.json:
        print(_RESULT.format(**result))
    return 0


def _convert(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._controllers.tree_writer import convert_trees
    from tiltyard.contest._starters import gather_individuals

    individuals, output = gather_individuals(arguments.sources, None), arguments.output
    if removed := convert_trees(individuals, output):
        print(f"Removed {plural(removed, 'file')} that an earlier conversion wrote there.")
    noun, form = ("individual", "Unity's") if output.is_dir() else ("tree", "EARS's")
    print(f"Wrote {plural(len(individuals), noun)} in {form} form to {output}")
    return 0


@common.printing_warnings()
def _draw(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._controllers.outline import draw_outline
    from tiltyard.contest._matches.single import outline_individual
    from tiltyard.core._picture import STILL_SUFFIXES, check_target, render, save_picture

    if arguments.output:
        check_target(arguments.output, STILL_SUFFIXES)
    config = common.config_from(arguments) if arguments.config else None
    if not config and (arguments.opponents or arguments.env or arguments.seed is not None):
        raise InputError("matches need a game. Add --config, as in --config robostrike.")
    name, rows, note = outline_individual(
        arguments.individual, config, arguments.opponents, arguments.seed, arguments.seeds
    )
    if arguments.output:
        drawing = draw_outline(rows, name, note)
        save_picture(render(drawing, size=round(drawing.width)), arguments.output)
    if arguments.json:
        for row in rows:
            print_row(row._asdict())
    elif arguments.output:
        print(arguments.output)
    else:
        print(f"{name}: {note}")
        for row in rows:
            print((f"{row.ticks:>9,}  " if config else "") + "  " * row.level + row.label)
    return 0
