"""Small inputs and plain reimplementations that tests take their expected values from."""

import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "src/spanscore/corpora/builtin/demo_data"
COMMAND = [sys.executable, "-m", "spanscore"]

TOKENS = [["Zoë", "Ávila", "met", "#NFL", "in", "Köln"], ["#", '"', "Acme", ",", "Inc"], ["-", "1"]]
GOLD = [
    ["B-PER", "I-PER", "O", "B-ORG", "O", "B-LOC"],
    ["O", "O", "B-ORG", "I-ORG", "I-ORG"],
    ["O", "O"],
]
PREDICTED = [
    ["B-PER", "I-PER", "O", "B-ORG", "O", "B-ORG"],
    ["O", "O", "B-ORG", "O", "O"],
    ["O", "B-LOC"],
]
COUNTS = (2, 3, 2)  # right: Zoë Ávila, #NFL; false: Köln, Acme, 1; missed: Köln, Acme , Inc


def counts(scores):
    return scores.micro.tp, scores.micro.fp, scores.micro.fn


def columns(*sides, separator="\t"):
    sentences = zip(*sides, strict=True)
    blocks = (
        "".join(separator.join(row) + "\n" for row in zip(*s, strict=True)) for s in sentences
    )
    return "\n".join(blocks)


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read_json_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def read_two_columns(path):
    blocks = re.split(r"\n\n+", Path(path).read_text("utf-8").strip("\n"))
    rows = [
        [line.split("\t") for line in b.split("\n") if not line.startswith("##")] for b in blocks
    ]
    return [[token for token, _ in row] for row in rows], [[tag for _, tag in row] for row in rows]


def spans_of(tags):
    """Well-formed IOB2 only."""
    spans = []
    for position, tag in enumerate(tags):
        if tag.startswith("B-"):
            spans.append((position, position + 1, tag[2:]))
        elif tag != "O":
            spans[-1] = (spans[-1][0], position + 1, spans[-1][2])
    return spans


def random_tags(generator, lengths, letters="BI", types=("A", "B-C")):
    tags = ["O", "O", *(f"{letter}-{name}" for letter in letters for name in types)]
    return [generator.choices(tags, k=length) for length in lengths]


def random_flat_spans(generator, length, types=("A", "B-C")):
    spans, position = [], 0
    while position < length:
        size = generator.randint(1, min(3, length - position))
        if generator.random() < 0.6:
            spans.append((position, position + size, generator.choice(types)))
        position += size
    return spans
