"""Large input fits in bounded memory, and input beyond the limits is refused under a memory cap."""

import gzip
import json
import os
import subprocess
import sys

import pytest
from support.samples import COMMAND, DEMO, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="measures memory as Linux does")
MIB = 2**20
PEAK = "print(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) // 1024)"


def capped(*arguments):
    command = ["sh", "-c", f'ulimit -v {2**20}; exec "$@"', "sh", *COMMAND, *map(str, arguments)]
    return subprocess.run(
        command,
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )


BEYOND = {
    "line": (lambda: b"a" * (65 * MIB), "64 MiB"),
    "row": (lambda: b"a\tO\n" * 3000 + b"a" * (2 * MIB) + b"\tO\n", "1 MiB"),
    "sentence": (lambda: b"abcdefgh\tO\n" * (6 * MIB), "blank lines"),
    "gzip bomb": (lambda: gzip.compress(b"a\tO\n\n" * MIB, 9) * 2000, "200 times"),
    "blank bomb": (lambda: gzip.compress(b"a\tO" + b"\n" * (8 * MIB), 9) * 2000, "200 times"),
    "depth": (lambda: b"[" * 1_000_000, "64 levels"),
    "types": (
        lambda: b"".join(b"a\tB-%d\n" % number for number in range(25_000)),
        "20,000 distinct types",
    ),
}


@pytest.mark.parametrize("name", BEYOND)
def test_input_beyond_a_limit_is_refused(tmp_path, name):
    build, message = BEYOND[name]
    path = write(tmp_path / "data", build())
    done = capped("score", path, path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert len(done.stderr) < 600


@pytest.mark.slow
def test_ten_million_tokens_fit_in_500_mib(tmp_path):
    sample = (DEMO / "test.txt").read_bytes() + b"\n"
    copies = 10_000_000 // sample.count(b"\t") + 1
    path = write(tmp_path / "data", sample * copies)
    code = f"from spanscore.cli.main import main\ntry: main(['score', {str(path)!r}, {str(path)!r}, '--json'])\nfinally: {PEAK}"
    result, peak = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert json.loads(result)["micro"]["tp"] == sample.count(b"B-") * copies
    assert int(peak) < 500


@pytest.mark.slow
def test_one_sentence_at_the_limit_needs_memory_in_proportion(tmp_path):
    copies = 63 * MIB // 128
    path = write(tmp_path / "data", (b"a\tO\n" * 30 + b"An\tB-PE\n") * copies)
    assert json.loads(capped("score", path, path, "--json").stdout)["micro"]["tp"] == copies


def test_long_overlapping_spans_need_no_copy_of_each(tmp_path):
    for name, shift in (("gold", 0), ("predicted", 1)):
        spans = [[5 * i, 5 * (30_000 + i + shift * (i % 2)), "A"] for i in range(10_000)]
        write(tmp_path / name, json.dumps({"text": "word " * 50_000, "label": spans}))
    done = capped("score", tmp_path / "gold", tmp_path / "predicted", "--errors", "--json")
    kinds = json.loads(done.stdout)["errors"]["kinds"]
    assert (kinds["correct"], kinds["wrong_boundary"]) == (5000, 5000)


@pytest.mark.slow
def test_one_record_with_very_many_spans(tmp_path):
    spans = [[i, i + 1, "A"] for i in range(100_000)]
    path = write(tmp_path / "data", json.dumps({"tokens": ["word"] * 200_000, "spans": spans}))
    assert json.loads(capped("data", "stats", path, "--json").stdout)["mentions"] == 100_000


@pytest.mark.slow
def test_a_run_does_not_hold_the_text(tmp_path):
    peaks = []
    for sentences in (20_000, 100_000):
        path = write(
            tmp_path / "data",
            (b"word" * 25 + b"\tB-A\n" + (b"word" * 25 + b"\tO\n") * 9 + b"\n") * sentences,
        )
        call = f"spanscore.run(lambda rows: [['B-A'] + ['O'] * 9] * len(rows), {str(path)!r}, out={str(tmp_path / str(sentences))!r})"
        peaks.append(
            int(
                subprocess.check_output([sys.executable, "-c", f"import spanscore; {call}; {PEAK}"])
            )
        )
    assert peaks[1] - peaks[0] < 50  # the further text alone is 80 MiB
