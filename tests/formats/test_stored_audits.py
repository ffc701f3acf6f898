from pathlib import Path

from tiltyard.evaluation._audit.store import AuditStore


def test_an_audit_keeps_its_rows_and_gets_its_page(stored, command, printed, assert_kept):
    stored("audit", release="0.2.0")
    with AuditStore.open("audit") as store:
        assert_kept([row for row, _ in store.rows()], printed("audit"))
    command("report audit")
    assert "Passed by one action held" in Path("audit/report.html").read_text("utf-8")
