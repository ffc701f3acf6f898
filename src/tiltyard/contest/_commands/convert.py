"""`tiltyard contest convert`."""

import argparse

from tiltyard.contest._commands.flags import locate_shipped
from tiltyard.core._errors import InputError, Problem, plural
from tiltyard.core._files import FOLDER, check_output
from tiltyard.terminal._flags import Commands, add_output_flag


def add_commands(commands: Commands) -> None:
    convert = commands.add_parser(
        "convert",
        help="move behaviour trees between the forms of EARS and Unity",
        description="Write behaviour trees as one .json file in EARS's form, or as a folder of "
        "Individual_<i>.json in Unity's. Only files that Tiltyard wrote are replaced.",
    )
    convert.add_argument(
        "sources",
        nargs="+",
        metavar="TREES",
        help="a file of either form, FILE#3, a folder or the name of a shipped tree",
    )
    add_output_flag(
        convert,
        "FILE.json|FOLDER",
        "a .json file for EARS's form, or a folder for Unity's",
        required=True,
    )
    convert.set_defaults(handler=_convert)


def _convert(arguments: argparse.Namespace) -> int:
    from tiltyard.contest._controllers.converting import save_individuals, save_trees
    from tiltyard.contest._controllers.reading import read_individuals

    sources = [locate_shipped(source) for source in arguments.sources]
    individuals, output = read_individuals(sources), arguments.output
    if output.suffix.lower() == ".gz":
        raise InputError(Problem("trees are written unpacked. Leave out the .gz.", output))
    is_file = output.suffix.lower() == ".json" and not output.is_dir()
    inputs = {source for individual in individuals for source in individual.sources}
    check_output(output, (".json",) if is_file else FOLDER, sorted(inputs))
    if is_file:
        save_trees(individuals, output)
        print(f"Wrote {plural(len(individuals), 'tree')} in EARS's form to {output}")
    else:
        if removed := save_individuals(individuals, output):
            print(f"Removed {plural(removed, 'file')} that an earlier conversion wrote there.")
        print(f"Wrote {plural(len(individuals), 'individual')} in Unity's form to {output}")
    return 0
