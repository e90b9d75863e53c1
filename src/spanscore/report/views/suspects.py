"""The audit of one dataset's references, by the runs that are shown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from spanscore.errors import InputError, as_flag, collecting, options_spelt
from spanscore.report.views.names import PublicNames
from spanscore.runs.auditing import AuditSettings, audit_runs
from spanscore.runs.run import Run, evaluation_of

_TOP = 10


def suspects_view(runs: Sequence[Run], names: PublicNames) -> dict[str, Any] | None:
    """`None` for one file of predictions, whose suspects would only repeat its errors."""
    if evaluation_of(runs[0]).gold.words is None or (len(runs) == 1 and not runs[0].folder):
        return None
    try:
        with collecting(apart=True), options_spelt(_of_the_audit):
            audit = audit_runs(runs, AuditSettings(top=_TOP))
            tables = audit.tables()
    except InputError as error:
        return {"suspects": [], "tables": [], "doubts": [names.text(str(error))]}
    suspects = [
        [
            own.sentence,
            own.suspicion,
            own.references,
            own.suggestion,
            own.text if own.tokens is None else None,
        ]
        for own in audit.suspects
        if own.suspicion
    ]
    return {"suspects": suspects, "tables": tables, "doubts": list(map(names.text, audit.doubts))}


def _of_the_audit(name: str, value: object) -> str:
    return f"spanscore audit {as_flag(name, value)}"
