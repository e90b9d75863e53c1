"""The `seqeval` module, results in a tracker, the modules together, and their cards."""

import json
import re
import struct
import unicodedata

import evaluate
import pytest
import seqeval.metrics
import seqeval.scheme
from huggingface_hub import SpaceCard
from support.samples import GOLD, PREDICTED, ROOT, TOKENS, spans_of

import spanscore
from spanscore import InputError, SpanscoreWarning
from spanscore.hf.metric_results import METRICS

pytestmark = pytest.mark.hf
CARDS = sorted([*ROOT.glob("metrics/*/README.md"), *ROOT.glob("loaders/*/README.md")])
SIDES = {"references": GOLD, "predictions": PREDICTED}


def flattened(result):
    """As transformers' token-classification example does it."""
    flat = {}
    for key, value in result.items():
        flat |= {f"{key}_{n}": v for n, v in value.items()} if type(value) is dict else {key: value}
    return flat


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mode": "strict", "scheme": "IOB2"},
        {"suffix": False, "scheme": None, "mode": None, "sample_weight": None, "zero_division": 1},
    ],
)
def test_exactly_the_keys_and_values_of_evaluates_module(options):
    predicted = [["I-PER", *PREDICTED[0][1:]], PREDICTED[1], ["O", "B-MISC"]]
    scheme = options.get("scheme") and getattr(seqeval.scheme, options["scheme"])
    report = seqeval.metrics.classification_report(
        GOLD, predicted, output_dict=True, **{**options, "scheme": scheme}
    )
    keys = ("precision", "recall", "f1", "number")
    rows = {name: dict(zip(keys, row.values(), strict=True)) for name, row in report.items()}
    expected = {name: row for name, row in rows.items() if not name.endswith(" avg")}
    expected |= {f"overall_{key}": rows["micro avg"][key] for key in keys[:3]}
    expected["overall_accuracy"] = seqeval.metrics.accuracy_score(GOLD, predicted)
    metric = evaluate.load(spanscore.metric_path("seqeval"))
    result = metric.compute(references=GOLD, predictions=predicted, **options)
    assert list(json.loads(json.dumps(result)).items()) == list(expected.items())


def test_exactly_its_arguments_and_its_warning():
    arguments = {"suffix", "scheme", "mode", "sample_weight", "zero_division"}
    assert set(METRICS["seqeval"].options) == arguments
    metric = spanscore.load_metric("seqeval")
    with pytest.warns(SpanscoreWarning, match="no predicted samples"):
        metric.compute(references=[["B-A"]], predictions=[["O"]])
    with pytest.raises(InputError, match="Unknown option"):
        metric.compute(**SIDES, match="overlap")


def test_to_metrics_has_the_hooks_keys():
    labels = sorted({tag for row in GOLD + PREDICTED for tag in row})
    hook = spanscore.compute_metrics(labels, per_type=True)
    ids = [[list(map(labels.index, row)) for row in side] for side in (PREDICTED, GOLD)]
    flat = spanscore.score(**SIDES).to_metrics()
    assert flat == hook(ids)
    assert (flat["f1"], flat["ORG_number"]) == (pytest.approx(4 / 9), 2)
    spans = {side: list(map(spans_of, rows)) for side, rows in SIDES.items()}
    del flat["accuracy"]
    assert spanscore.score_spans(**spans).to_metrics("dev/") == {
        f"dev/{k}": v for k, v in flat.items()
    }


def test_a_tracker_writes_the_flattened_results(tmp_path):
    tensorboard = pytest.importorskip("tensorboardX")
    result = flattened(spanscore.load_metric("seqeval").compute(**SIDES))
    result |= spanscore.score(**SIDES).to_metrics(prefix="test/")
    with tensorboard.SummaryWriter(str(tmp_path)) as writer:
        for key, value in result.items():
            writer.add_scalar(key, value, 1)
    data, written = next(tmp_path.iterdir()).read_bytes(), {}
    while data:  # a record is its length, a checksum, an event and a checksum
        end = 12 + struct.unpack_from("<Q", data)[0]
        event = tensorboard.proto.event_pb2.Event.FromString(data[12:end])
        written |= {value.tag: value.simple_value for value in event.summary.value}
        data = data[end + 4 :]
    assert written == pytest.approx(result)
    assert (written["overall_f1"], written["test/PER_f1"]) == (pytest.approx(4 / 9), 1)


@pytest.mark.parametrize("in_batches", [False, True])
def test_the_modules_inside_combine(in_batches):
    taxonomy = {"PS": "person", "OG": "group", "LC": "group"}
    options = {name: {} for name in ("seqeval", "span_f1", "token_f1", "klue_ner")}
    options["fine_grained_f1"] = {"taxonomy": taxonomy}
    names = {"PER": "PS", "ORG": "OG", "LOC": "LC", "": ""}
    inputs = {
        side: [[tag[:2] + names[tag[2:]] for tag in row] for row in rows]
        for side, rows in SIDES.items()
    }
    inputs["tokens"] = tokens = [["가"] * len(row) for row in TOKENS]  # klue_ner counts characters
    modules = [spanscore.load_metric(name, **keywords) for name, keywords in options.items()]
    expected = {f"{m.name}_{k}": v for m in modules for k, v in m.compute(**inputs).items()}
    combined = evaluate.combine(modules, force_prefix=True)
    if in_batches:
        combined.add(inputs["predictions"][0], inputs["references"][0], tokens=tokens[0])
        combined.add_batch(**{name: rows[1:] for name, rows in inputs.items()})
    assert combined.compute(**({} if in_batches else inputs)) == expected
    assert expected["seqeval_overall_f1"] == pytest.approx(4 / 9)


@pytest.mark.parametrize("name", METRICS)
def test_a_spaces_front_matter(name):
    folder = ROOT / "metrics" / name
    card = SpaceCard.load(folder / "README.md").data
    assert (card.sdk, (folder / card.app_file).is_file()) == ("gradio", True)
    assert f"gradio=={card.sdk_version}\n" in (ROOT / "constraints/development.txt").read_text()
    assert re.fullmatch(r"3\.\d+", card.python_version)
    assert "REGIONAL INDICATOR" not in unicodedata.name(card["emoji"])
    colours = {"red", "yellow", "green", "blue", "indigo", "purple", "pink", "gray"}
    assert {card["colorFrom"], card["colorTo"]} <= colours


@pytest.mark.parametrize("card", CARDS, ids=lambda card: "/".join(card.parts[-3:-1]))
def test_a_card_says_how_to_install_and_leaves_no_snippet_unrun(card):
    text = card.read_text("utf-8")
    assert "pip install" in text.partition("```")[0]
    assert "<!-- example" not in text
    assert set(re.findall(r"```(\w+)", text)) <= {"python", "sh"}
