"""The real corpora, against counts and scores from independent tools."""

import json
import random

import pytest
import seqeval.metrics
import seqeval.scheme
import sklearn.metrics
from support.samples import columns, read_two_columns, write

import spanscore
from spanscore.corpora.catalogue import find_dataset
from spanscore.corpora.request import DataRequest
from spanscore.generated.syntax import render

BERT = "predictions/bert-base-NER.conll2003.test.txt"
DISTILBERT = "predictions/distilbert-NER.conll2003.test.txt"


@pytest.fixture(scope="module")
def expected(data_root):
    return json.loads((data_root / "expected.json").read_text())


def parse(key, root):
    name, split, ontology = [*key.split(":"), None, None][:3]
    return (str(root / name) if name.startswith("dialects/") else name), split, ontology


def test_counts(cli, real_data, expected):
    for key, counts in expected["counts"].items():
        name, split, ontology = parse(key, real_data)
        flags = [
            *(["--split", split] if split else []),
            *(["--ontology", ontology] if ontology else []),
        ]
        outcome = cli("data", "stats", name, *flags, "--json")
        assert {count: outcome.json[count] for count in counts} == counts, key
        assert "warning" not in outcome.err
    litbank = cli("data", "stats", real_data / "litbank", "--json").json
    assert (litbank["mentions"], litbank["outermost"], litbank["documents"]) == (
        13_912,
        11_769,
        100,
    )


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("wnut17", [(3394, 1975), (1009, 836), (1287, 1079)]),
        ("bc5cdr", [(4560, 9385), (4581, 9593), (4797, 9809)]),
        ("ncbi-disease", [(5424, 5134), (923, 787), (940, 960)]),
    ],
)
def test_counts_of_the_declared_corpora(real_data, name, published):
    sources = list(map(find_dataset(name, DataRequest()).source, ("train", "dev", "test")))
    corpora = [source.whole() for source in sources]
    assert [(len(corpus), len(corpus.spans)) for corpus in corpora] == published
    assert not any(source.provenance["modified"] for source in sources)
    assert corpora[0].spans.types == tuple(sources[0].types)


def test_a_submission_to_wnut17_has_its_published_score(cli, real_data):
    result = cli("score", "wnut17", real_data / "wnut17/uh_ritual", "--json").json
    assert round(100 * result["micro"]["f1"], 2) == 41.86


def test_scores(cli, real_data, expected):
    for path, by_repair in expected["scores"].items():
        for repair, values in by_repair.items():
            result = cli(
                "score",
                "crossner/conll2003",
                real_data / path,
                "--repair",
                repair,
                "--cross-check",
                "--json",
            ).json
            assert {name: result["micro"][name] for name in values} == pytest.approx(
                values, abs=1e-6
            )
            assert result["cross_check"]["agrees"]


def test_conventions_and_comparison(cli, real_data):
    rows = cli("score", "crossner/conll2003", real_data / BERT, "--conventions", "--json").json[
        "conventions"
    ]
    assert rows["strict repair (discard), micro"]["f1"] == pytest.approx(0.917109, abs=1e-6)
    gold, predicted = (
        read_two_columns(real_data / p)[1] for p in ("crossner/ner_data/conll2003/test.txt", BERT)
    )
    assert rows["conlleval repair, macro"]["f1"] == pytest.approx(
        seqeval.metrics.f1_score(gold, predicted, average="macro")
    )
    without = [
        [["O" if tag.endswith("misc") else tag for tag in row] for row in side]
        for side in (gold, predicted)
    ]
    assert rows["without misc"]["f1"] == pytest.approx(seqeval.metrics.f1_score(*without))
    (pair,) = cli(
        "compare", "crossner/conll2003", real_data / BERT, real_data / DISTILBERT, "--json"
    ).json["pairs"]
    assert pair["difference"] == pytest.approx(0.914311 - 0.886634, abs=1e-5)
    assert pair["p_value"] == 1 / 10_001


def test_klue_scores_are_the_official_ones(cli, real_data):
    tokens, gold = read_two_columns(real_data / "klue-ner/klue-ner-v1.1_dev.tsv")
    labels = sorted({tag for row in gold for tag in row})
    generator = random.Random(0)
    predicted = [
        [generator.choice(labels) if generator.random() < 0.05 else tag for tag in row]
        for row in gold
    ]
    solid = [
        [
            [x for x, c in zip(row, chars, strict=True) if c != " "]
            for row, chars in zip(side, tokens, strict=True)
        ]
        for side in (gold, predicted, tokens)
    ]
    flat = [[tag for row in side for tag in row] for side in solid[:2]]
    strict = {"mode": "strict", "scheme": seqeval.scheme.IOB2}
    official = {
        "entity_macro_f1": seqeval.metrics.f1_score(*solid[:2], average="macro", **strict),
        "char_macro_f1": sklearn.metrics.f1_score(
            *flat, labels=labels, average="macro", zero_division=1
        ),
        "char_macro_f1_without_o": sklearn.metrics.f1_score(
            *flat, labels=labels[:-1], average="macro", zero_division=1
        ),
        "token_f1": sklearn.metrics.f1_score(*flat, labels=labels[:-1], average="micro"),
    }
    result = spanscore.load_metric("klue_ner").compute(
        references=gold, predictions=predicted, tokens=tokens
    )
    assert {name: result[name] for name in official} == pytest.approx(official)
    for content in (columns(tokens, predicted), columns(solid[2], solid[1]), columns(predicted)):
        outcome = cli("score", "klue-ner", write("predicted", content), "--json")
        assert {
            "entity_macro_f1": outcome.json["main"]["value"],
            **outcome.json["also"],
        } == pytest.approx(official)
        assert outcome.json["repairs"]["references"] == 2
        assert "validation" in outcome.err


@pytest.mark.slow
@pytest.mark.parametrize("output_format", ["markup", "xml"])
def test_rendered_gold_reads_back_exactly(real_data, expected, output_format):
    for key in expected["counts"]:
        name, split, ontology = parse(key, real_data)
        if ontology != "core":
            rows = find_dataset(name, DataRequest()).source(split).whole().sentences()
            scores = spanscore.score_generated(
                references=[row.spans for row in rows],
                predictions=[render(row.tokens, row.spans, output_format) for row in rows],
                tokens=[row.tokens for row in rows],
                output_format=output_format,
            )
            assert (scores.micro.fp, scores.micro.fn) == (0, 0), key


def test_several_corpora(cli, real_data):
    def nobody(sentences):
        return [[(0, 1, "PER")] for _ in sentences]

    with pytest.warns(spanscore.SpanscoreWarning, match="only the data has"):
        run = spanscore.run(nobody, "openner", ontology="core", out="run")
    assert run.scores.micro.support == 852 + 4820 + 291 + 763
    mean = sum(part.scores.f1 for part in run.parts.values()) / 4
    table = cli("score", "run").out.partition("All datasets")[2]
    assert f"{100 * mean:.2f}" in table
    assert f"{100 * run.scores.f1:.2f}" in table
    assert "language deu" in table
    assert cli("data", "stats", "openner/deu", "--json").json["dataset"] == "openner/GermEval_deu"


def test_levels(cli, real_data):
    path = real_data / "multiconer2/EN-English/en_dev.conll"
    write(
        "predicted",
        path.read_text("utf-8").replace("-Artist", "-Athlete").replace("PublicCorp", "PublicCORP"),
    )
    artists = path.read_text("utf-8").count("B-Artist")
    fine = cli("score", "multiconer2/en", "predicted", "--split", "dev", "--json")
    assert (fine.counts, fine.json["main"]["name"]) == (
        (1296 - artists, artists, artists),
        "macro_f1",
    )
    assert (fine.json["also"]["coarse_macro_f1"], fine.json["within_coarse_errors"]) == (1, artists)
    for data in (
        ["multiconer2/en", "predicted", "--split", "dev"],
        [path, "predicted", "--taxonomy", "multiconer2"],
    ):
        assert cli("score", *data, "--level", "coarse", "--json").counts == (1296, 0, 0)
    assert "It has validation" in cli("score", "multiconer2/en", "predicted", status=2).err


def test_klue_gold_as_spans_scores_like_itself_as_tags(cli, real_data):
    cli("data", "convert", "klue-ner", "spans.jsonl")
    assert cli("score", "klue-ner", "spans.jsonl", "--json").counts == (14_257 - 2, 0, 0)
