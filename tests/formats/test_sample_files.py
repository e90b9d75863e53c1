"""Small files of the kinds that people bring, each with the outcomes that are right for it."""

import json
import re
from pathlib import Path

import pytest
from support.samples import ROOT

FILES = [ROOT / "tests/fixtures" / name for name in ("inputs.json", "inputs-2.json")]
CASES = [case for file in FILES for case in json.loads(file.read_text("utf-8"))]


def is_right(outcome, right):
    if "says" in right:
        return bool(re.search(right["says"], outcome.err, re.IGNORECASE))
    if outcome.status:
        return False
    if "mentions" in right:
        return outcome.json["mentions"] == right["mentions"]
    return list(outcome.counts) == right["counts"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_input(cli, case):
    for name, text in case["files"].items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text.encode())
    outcome = cli(*case["command"], "--json", status=(0, 2))
    assert any(is_right(outcome, right) for right in case["right"]), outcome.err or outcome.out
