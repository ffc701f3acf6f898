"""The page that belongs to an output folder, whichever command wrote it."""

from importlib import import_module
from pathlib import Path

from tiltyard.core._store import Store

# A store's file, with the module and function that write its page. Each is slow to import.
_WRITERS = {
    "results.sqlite": ("_report", "write_report"),
    "archive.sqlite": ("_archive_page", "write_archive_page"),
    "comparison.sqlite": ("_comparison_page", "write_comparison_page"),
}
ANY_STORE = tuple(_WRITERS)
LEVEL_STORES = ANY_STORE[1:]


def rebuild_page(
    given: Path, output: Path | None = None, stores: tuple[str, ...] = ANY_STORE
) -> Path:
    """Write the page of the store that is given, or else of the first that the folder holds."""
    found = (name for name in stores if given.name == name or (given / name).is_file())
    store = next(found, stores[0])  # whose writer says what is missing
    module, function = _WRITERS[store]
    if store == Store.file_name:
        with Store.open(given) as opened:
            if opened.holds_contest():
                module, function = "_contest_page", "write_contest_page"
            elif "probe" in opened.about():
                module, function = "_probe_page", "write_probe_page"
    write = getattr(import_module(f"tiltyard.report.{module}"), function)
    return Path(write(given.parent if given.name == store else given, output))
