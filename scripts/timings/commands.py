"""The command, as whole processes."""

import compileall
import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import spanscore
from timings.measuring import COPIES, Data, Row, best_time

PEAK_MEMORY = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def command(data: Data) -> Iterator[Row]:
    def measure(*arguments: object, repeats: int) -> tuple[float, str]:
        words = [str(Path(sys.executable).with_name(str(arguments[0]))), *map(str, arguments[1:])]
        seconds = best_time(lambda: subprocess.run(words, check=True, capture_output=True), repeats)
        peak = subprocess.check_output(
            [sys.executable, "-c", PEAK_MEMORY, *words], stderr=subprocess.DEVNULL
        )
        return seconds, f"{int(peak) / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MiB"

    compileall.compile_dir(Path(spanscore.__file__).parent, quiet=1)  # as pip did for the peer
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, name) for name in ("gold", "predicted", "gold10", "predicted10")]
        for path, file, copies in zip(paths, data.files[:2] * 2, (1, 1, 10, 10), strict=True):
            path.write_bytes((file.read_bytes().strip() + b"\n\n") * COPIES * copies)
        ours, memory = measure("spanscore", "score", *paths[:2], repeats=7)
        flags = ("--labels", "BIO", "--repair-method", "conlleval", "--quiet", "--reference")
        theirs, their_memory = measure("seqscore", "score", *flags, *paths[:2], repeats=3)
        yield f"spanscore score ({memory})", ours, f"seqscore score ({their_memory})", theirs
        large, memory = measure("spanscore", "score", *paths[2:], repeats=3)
        yield "spanscore score", ours, f"itself on ten million tokens ({memory})", large


def sheets(data: Data) -> Iterator[Row]:
    def write(path: Path, form: str, text: str) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            if form != "CSV":
                file.write(("" if form == "plain columns" else "token\ttag\n") + text)
                return
            writer = csv.writer(file)
            writer.writerow(["sentence_id", "token", "tag"])
            for number, sentence in enumerate(text.strip().split("\n\n")):
                writer.writerows([number, *line.split()] for line in sentence.strip().split("\n"))

    def seconds(form: str) -> float:
        with tempfile.TemporaryDirectory() as scratch:
            paths = [Path(scratch, name) for name in ("gold", "predicted")]
            for path, file in zip(paths, data.files, strict=False):
                write(path, form, (file.read_text("utf-8").strip() + "\n\n") * COPIES)
            words = [str(Path(sys.executable).with_name("spanscore")), "score", *map(str, paths)]
            return best_time(lambda: subprocess.run(words, check=True, capture_output=True), 5)

    plain = seconds("plain columns")
    for form in ("CSV", "columns with a header"):
        yield "spanscore score on plain columns", plain, f"itself on {form}", seconds(form)


def slices(data: Data) -> Iterator[Row]:
    def seconds(*flags: str) -> float:
        words = [str(Path(sys.executable).with_name("spanscore")), "score", str(path), *flags]
        return best_time(lambda: subprocess.run(words, check=True, capture_output=True), 3)

    columns = [data.column(*which, copies=COPIES) for which in ((0, 0), (0, 1), (1, 1))]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "both.jsonl")
        with path.open("w", encoding="utf-8") as file:
            for number, (tokens, gold, predicted) in enumerate(zip(*columns, strict=True)):
                row = {"tokens": tokens, "ner_tags": gold, "predictions": predicted}
                print(json.dumps(row | {"site": f"site {number % 5000}"}), file=file)
        yield "spanscore score", seconds(), "itself with 5,000 slices", seconds("--by", "site")


PARTS = (command, sheets, slices)
