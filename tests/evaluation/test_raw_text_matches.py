"""On raw text, files and runs measure and read mentions as `score_spans` does."""

import random

import pytest
from support.samples import counts, json_lines, write

import spanscore

pytestmark = pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
WORDS = ["Lyon", "U.S.-based", "the", "Zoë", "Ávila's", "Northumberland", "a", "lyon,", "東京都"]
OPTIONS = [
    {},
    {"match": "overlap", "min_overlap": 0.6},
    {"match": "partial", "min_overlap": 0.5, "overlap_of": "reference"},
    {"match": "strings", "threshold": 0.3},
    {"protocol": "universalner"},
    {"protocol": "gliner"},
]


def sample():
    generator = random.Random(0)
    texts = [f"{n} " + " ".join(generator.choices(WORDS, k=4)) for n in range(60)]

    def spans(text):
        solid = [at for at, character in enumerate(text) if character != " "]
        starts = generator.sample(range(len(solid) - 6), 3)
        return [(solid[at], solid[at + generator.randrange(6)] + 1, "A") for at in starts]

    gold = list(map(spans, texts))
    predicted = [
        [
            {"start": start, "end": end, "label": label, "score": round(generator.random(), 3)}
            for start, end, label in [row[0], *spans(text)]
        ]
        for text, row in zip(texts, gold, strict=True)
    ]
    return texts, gold, predicted


def records(texts, rows):
    return json_lines({"text": t, "spans": row} for t, row in zip(texts, rows, strict=True))


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_files_and_runs_agree_with_spans(cli, options):
    texts, gold, predicted = sample()
    sides = {"references": gold, "predictions": predicted, "texts": texts}
    expected = counts(spanscore.score_spans(**sides, **options))
    write("gold.jsonl", records(texts, gold)), write("own.jsonl", records(texts, predicted))
    write("other.jsonl", records(texts, [[(0, 1, "A")]] * len(texts)))
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    flags += ["--json", "--resamples=0"]
    assert cli("score", "gold.jsonl", "own.jsonl", *flags).counts == expected

    def system(sentences):
        return [predicted[texts.index(text)] for text in sentences]

    for name in ("gold", "other"):
        spanscore.run(system, f"{name}.jsonl", out=f"{name}-run", offsets="characters", resamples=0)
    assert cli("score", "gold-run", *flags).counts == expected
    assert cli("score", "gold.jsonl", "other-run", *flags).counts == expected


def test_calibration_of_a_file_and_a_run(cli):
    texts, gold, predicted = sample()
    expected = spanscore.calibration(references=gold, predictions=predicted, texts=texts)
    write("gold.jsonl", records(texts, gold)), write("own.jsonl", records(texts, predicted))
    found = cli("score", "gold.jsonl", "own.jsonl", "--calibration", "--json").json["calibration"]
    assert found["curve"] == expected.to_dict()["curve"]
    run = spanscore.run(
        lambda rows: [predicted[texts.index(t)] for t in rows],
        "gold.jsonl",
        offsets="characters",
        out="run",
        threshold=0.9,
    )
    assert run.calibration().curve == expected.curve
    best = spanscore.load_run("run", threshold=expected.best_threshold)
    assert best.scores.f1 == pytest.approx(expected.best_f1)
    assert spanscore.compare(predictions={"high": run, "best": best}).pairs[0].difference < 0
