"""The report's command for a threshold reads the files as the report did."""

import html
import re
import shlex
from pathlib import Path

import pytest
from support.samples import json_lines, write

ROWS = [
    {
        "text": "Rosa left Oslo",
        "spans": [[0, 4, "PER"]],
        "checked": [{"from": 0, "to": 3, "kind": "PER"}, {"from": 10, "to": 13, "kind": "LOC"}],
        "model": [
            {"from": 0, "to": 3, "kind": "PER", "score": 0.9},
            {"from": 5, "to": 8, "kind": "PER", "score": 0.2},
        ],
    }
]
READING = "--tag-column checked --prediction-column model --span-fields from,to,kind"


@pytest.mark.parametrize("inputs", [["both.jsonl"], ["both.jsonl", "copy.jsonl"]])
def test_the_command_has_the_reading_flags(cli, inputs):
    write("both.jsonl", json_lines(ROWS)), write("copy.jsonl", json_lines(ROWS))
    offsets = "--offsets", "characters-inclusive", "--prediction-offsets", "characters-inclusive"
    cli("report", *inputs, *READING.split(), *offsets, "--out", "report.html")
    page = Path("report.html").read_text("utf-8")
    command = html.unescape(re.search(r"spanscore (score [^<]*--threshold 0[^<]*)", page)[1])
    assert cli(*shlex.split(command), "--json").counts == (1, 0, 1)
