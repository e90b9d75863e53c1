"""The audit of one dataset's references, by the runs that are shown, for the reader to review."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from spanscore.annotation.review import ID_KEY, INDEX_KEY, LABEL_STUDIO
from spanscore.errors import InputError, as_flag, collecting, options_spelt
from spanscore.evaluation.auditing import AuditSettings, audit_runs
from spanscore.report.views.names import PublicNames
from spanscore.runs.run import Run, evaluation_of

_MOST_SUSPECTS = 500


def suspects_view(runs: Sequence[Run], names: PublicNames) -> dict[str, Any] | None:
    """`None` for one file of predictions, whose suspects would only repeat its errors."""
    if evaluation_of(runs[0]).gold.words is None or (len(runs) == 1 and not runs[0].folder):
        return None
    try:
        with collecting(apart=True), options_spelt(_of_the_audit):
            audit = audit_runs(runs, AuditSettings(top=_MOST_SUSPECTS))
            ranking, *inconsistencies = audit.tables()
    except InputError as error:
        return {"review": None, "is_refused": True, "tables": [], "notes": [names.text(str(error))]}
    suspects = [
        _suspect(task)
        for suspect, task in zip(audit.suspects, audit.to_records(LABEL_STUDIO), strict=True)
        if suspect.suspicion and suspect.suggestion != suspect.references
    ]
    digest = hashlib.sha256(json.dumps(suspects).encode()).hexdigest()[:16]
    return {
        "review": suspects and {"suspects": suspects, "digest": digest},
        "is_refused": False,
        "is_cut": len(audit.suspects) == _MOST_SUSPECTS < audit.sentences,
        "tables": list(map(names.table, inconsistencies)),
        "notes": list(map(names.text, [*ranking.notes[:-1], *audit.doubts])),
    }


def _suspect(task: dict[str, Any]) -> dict[str, Any]:
    """A task of Label Studio, with the task that accepts its suggestion."""
    about = task["data"]
    references, suggestion = (task[key][0]["result"] for key in ("annotations", "predictions"))

    def spans(result: list[dict[str, Any]]) -> list[list[Any]]:
        values = (region["value"] for region in result)
        return [[value["start"], value["end"], *value["labels"]] for value in values]

    return {
        "index": about[INDEX_KEY],
        "suspicion": f"{about['suspicion']:.4f}",
        "references": spans(references),
        "suggestion": spans(suggestion),
        "task": {
            "data": {key: about[key] for key in ("text", INDEX_KEY, ID_KEY)},
            "annotations": [{"result": suggestion}],
        },
    }


def _of_the_audit(name: str, value: object) -> str:
    return f"spanscore audit {as_flag(name, value)}"
