"""What an audit keeps in its folder."""

from collections.abc import Iterator
from typing import Any

from tiltyard.evaluation._audit.findings import Row, make_row
from tiltyard.runtime._database import JobStore


class AuditStore(JobStore):
    """The evidence on each task, by its hash. Once it is complete, `about` lists the `entries`."""

    file_name, format = "audit.sqlite", 1
    application_id = b"TILU"
    written_by = "tiltyard audit"

    def rows(self) -> Iterator[tuple[Row, dict[str, Any]]]:
        """Yield each entry's row with its evidence, in the order of the sources."""
        for entry in self.about()["entries"]:
            if "error" in entry:
                yield entry, {}
            else:
                evidence = self[entry["key"]]
                yield make_row(entry, evidence), evidence
