"""`tiltyard levels evolve`, `page`, `export` and `compare`."""

import argparse
from collections.abc import Sequence
from functools import partial
from typing import Any

from tiltyard.core._errors import plural, suggest
from tiltyard.core._files import HTML, check_output
from tiltyard.levels import _settings as settings
from tiltyard.runtime._progress import console
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_row, print_rows, print_table


def add_commands(commands: flags.Commands) -> None:
    _add_evolve(commands)
    _add_page_and_export(commands)
    _add_compare(commands)


def _add_evolve(commands: flags.Commands) -> None:
    evolve = flags.add_command(
        commands,
        "evolve",
        _evolve,
        "fill an archive with varied levels",
        "Evolve levels with MAP-Elites, and write the archive with its page. Repeat "
        "the command to resume it, or with more --evals to go on.",
    )
    flags.add_choice(evolve, "game", tuple(settings.SCHEMES), "whose levels to evolve")
    meaning = "how a genome describes a level"
    flags.add_choice(evolve, "--encoding", settings.ENCODINGS, meaning, "hybrid")
    meaning = "the archive's axes: the first two for mario, the others for zelda (sum-dsl, wwr)"
    flags.add_choice(evolve, "--scheme", settings.ALL_SCHEMES, meaning)
    _add_evolution_flags(evolve)
    flags.add_seed(evolve)
    flags.add_json(evolve, "a row for every 100 evaluations, and one at the end")
    evolve.add_argument(
        "--against",
        metavar="[NAME=]AGENT",
        help="find beatable levels that this agent loses, and write them to DIR/suite; "
        "any agent that `run` takes",
    )
    meaning = f"episodes on each level, all of which the agent must lose ({settings.EPISODES})"
    flags.add_episodes(evolve, meaning)
    flags.add_timeout(evolve)
    flags.add_env(evolve)


def _add_evolution_flags(parser: flags.Flags) -> None:
    """Add the flags that a comparison shares."""
    flags.add_output(parser, "DIR", "the folder to write", required=True)
    meaning = "levels to evaluate, the first random ones included"
    flags.add_count(parser, "--evals", meaning, settings.EVALUATIONS)
    meaning = "what is maximised (mario: path-length; zelda: room-ratio)"
    flags.add_choice(parser, "--fitness", settings.ALL_FITNESSES, meaning)
    flags.add_count(parser, "--segments", "the length of a Mario level (10)")
    parser.add_argument("--rooms", metavar="WxH", help="the grid of a Zelda dungeon (5x5)")
    meaning = "bins for all axes or for each (10; a count has one per value)"
    parser.add_argument("--bins", metavar="N[,N,N]", help=meaning)
    meaning = "of direct genes: gaussian is unbounded, polynomial stays within -1 and 1"
    flags.add_choice(parser, "--mutation", settings.MUTATIONS, meaning, settings.MUTATIONS[0])
    parser.add_argument(
        "--corrected",
        action=argparse.BooleanOptionalAction,
        help="use the statistics and activations that CPPN2GAN intended; --no-corrected "
        "reproduces its papers (corrected, but a folder keeps its own setting)",
    )
    meaning = "a generator from `levels train` (the shipped one)"
    flags.add_path(parser, "--generator", "PATH", meaning)
    flags.add_count(parser, "--initial", "random genomes to start from", settings.INITIAL)
    flags.add_count(parser, "--batch", "offspring at a time", settings.BATCH)
    flags.add_workers(parser)


def _add_page_and_export(commands: flags.Commands) -> None:
    page = flags.add_command(
        commands,
        "page",
        _page,
        "rebuild the page of an archive or a comparison",
        "Rebuild the page of an archive or a comparison, even while it is evolving.",
    )
    meaning = "the folder of `evolve` or `compare`"
    flags.add_path(page, "folder", "DIR", meaning)
    flags.add_output(page, "FILE.html", "where to write (in DIR)")

    export = flags.add_command(
        commands,
        "export",
        _export,
        "write an archive's levels as a suite",
        "Write each cell's level to a file, with a manifest that labels it by cell. "
        "After `evolve --against`, only the levels that the agent loses are written.",
    )
    flags.add_path(export, "folder", "DIR", "the folder of `evolve`")
    flags.add_output(export, "SUITE", "the folder to write", required=True)
    meaning = "the world's own files, or Mario levels for the Mario AI Framework"
    flags.add_choice(export, "--format", settings.EXPORT_FORMATS, meaning, "suite")
    flags.add_switch(
        export, "--beatable", "only levels with a solution; Mario's under the game's physics"
    )


def _add_compare(commands: flags.Commands) -> None:
    compare = flags.add_command(
        commands,
        "compare",
        _compare,
        "compare encodings over schemes and seeds",
        "Evolve an archive for each scheme, encoding and seed, and compare the "
        "encodings. Repeat the command to resume it, or with more --seeds or --evals to go on.",
    )
    for flag, choices in (("--scheme", settings.ALL_SCHEMES), ("--encoding", settings.ENCODINGS)):
        compare.add_argument(
            flag,
            f"{flag}s",
            type=partial(_some_of, choices),
            nargs="+",
            action="extend",
            metavar=flag[2:].upper(),
            help=f"some of {', '.join(choices)} (all)",
        )
    meaning = "evolutions of each kind, with seeds counted up from --seed"
    flags.add_seeds(compare, settings.SEEDS, meaning)
    _add_evolution_flags(compare)
    flags.add_seed(compare)
    flags.add_json(compare, "a row for each scheme and encoding")


def _some_of(choices: tuple[str, ...], text: str) -> list[str]:
    words = text.lower().replace(",", " ").split()
    for word in words:
        if word not in choices:
            raise argparse.ArgumentTypeError(f"invalid choice {word!r}. {suggest(word, choices)}")
    return words


def _evolve(arguments: argparse.Namespace) -> int:
    from tiltyard.levels._evolve import SUITE_NAME, evolve_levels
    from tiltyard.levels._pages import ARCHIVE_PAGE
    from tiltyard.levels._store import ArchiveStore

    keywords = flags.keywords_for(evolve_levels, arguments)
    *_, last = evolve_levels(**keywords, on_row=print_row if arguments.json else lambda row: None)
    with ArchiveStore.open(arguments.output) as store:
        about = store.about()
    agent, say = about["settings"].get("against"), console(stderr=arguments.json).print
    done = plural(last["evaluations"], "evaluation")
    if agent is None:
        counts = f"{plural(last['filled'], 'cell')} filled, {last['beatable']:,} beatable"
        counts += settings.IN_TILE_MODEL * (arguments.game == "mario")
        counts += f", {last['unknown']:,} unknown" * bool(last["unknown"])
        say(f"{done}: {counts}, QD score {last['qd_score']:,.1f}.")
    elif last["lost"]:
        lost = f"{plural(last['lost'], 'beatable level')} that {agent} loses"
        say(f"{done}: {lost}, each in {plural(about['agent']['episodes'], 'episode')}.")
        say(f"Suite: {arguments.output / SUITE_NAME}")
    else:
        say(f"{done}: found no beatable level that {agent} loses.")
        say("No suite was written. Go on with more --evals, or try another --scheme.")
    say(f"Page: {arguments.output / ARCHIVE_PAGE}")
    return 0


def _page(arguments: argparse.Namespace) -> int:
    from tiltyard.evaluation._store.kinds import WITH_LEVELS, Kind, find_folder
    from tiltyard.levels._pages import write_archive_page, write_comparison_page

    if arguments.output:
        check_output(arguments.output, HTML)
    folder, kind = find_folder(arguments.folder, *WITH_LEVELS)
    write = write_archive_page if kind is Kind.ARCHIVE else write_comparison_page
    print(write(folder, arguments.output))
    return 0


def _export(arguments: argparse.Namespace) -> int:
    from tiltyard.levels._export import export_levels

    files = export_levels(**flags.keywords_for(export_levels, arguments))
    console().print(f"Wrote {plural(len(files), 'level')} to {arguments.output}.")
    return 0


def _compare(arguments: argparse.Namespace) -> int:
    from tiltyard.levels._compare import compare_encodings
    from tiltyard.levels._pages import COMPARISON_PAGE

    keywords = flags.keywords_for(compare_encodings, arguments)
    for name in "scheme", "encoding":
        keywords[name] = [word for words in keywords[name] or () for word in words]
    rows = compare_encodings(**keywords)
    if arguments.json:
        print_rows(rows)
    else:
        _print_comparison(rows, arguments.seeds)
    console(stderr=arguments.json).print(f"Page: {arguments.output / COMPARISON_PAGE}")
    return 0


def _print_comparison(rows: Sequence[dict[str, Any]], seeds: int) -> None:
    from tiltyard.levels._comparison import FIGURES, SeedMean

    lines = []
    for row in rows:
        scheme = row["scheme"] if row["encoding"] == rows[0]["encoding"] else ""
        figures = ((row[figure], row[f"{figure}_interval"]) for figure in FIGURES)
        means = (str(SeedMean(mean, ends and ends[1] - mean)) for mean, ends in figures)
        lines.append((scheme, row["encoding"], *means, f"{row['reached_alone']:,}"))
    has_mario = any(row["scheme"] in settings.SCHEMES["mario"] for row in rows)
    over = f"Means of {seeds} seeds, with 95% intervals." if seeds > 1 else "One seed."
    print_table(
        ("scheme", "encoding", "filled", "beatable", "QD score", "alone"),
        lines,
        text_columns=2,
        caption=f"{over} Alone: cells that no other encoding reached with any seed."
        + f" Mario's levels are beatable{settings.IN_TILE_MODEL}." * has_mario,
    )
