"""What a type checker makes of a user's program."""

import subprocess
import sys

from support.samples import write

PROGRAM = """\
import spanscore

scores: spanscore.Scores = spanscore.score(references=[], predictions=[], types=["PER"])
intervals: spanscore.Intervals = spanscore.confidence_intervals(spanscore.run("m", "demo", limit=10))
spanscore.run("m", "demo", limit="ten")
spanscore.score(references=[], predictions=[], mach="overlap")
spanscore.load_run("folder", suffix="yes")
spanscore.compute_metrics(["O"], schem="IOB2")
"""


def test_wrong_types_and_misspelt_keywords_are_flagged(tmp_path):
    write(tmp_path / "program.py", PROGRAM)
    write(
        tmp_path / "mypy.ini",
        "[mypy]\n[mypy-torch.*,transformers.*,datasets.*,openai.*]\nfollow_imports = skip\n",
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports", "silent", "program.py"]
    lines = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True
    ).stdout.splitlines()
    assert [int(line.split(":")[1]) for line in lines if ": error:" in line] == [5, 6, 7, 8]
