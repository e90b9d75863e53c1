"""The `evaluate` modules and the Trainer hook."""

import json
import subprocess
import sys
import warnings

import datasets
import evaluate
import numpy as np
import pytest
import seqeval.metrics
import torch
import transformers
from support.samples import COUNTS, GOLD, PREDICTED, ROOT, counts, spans_of
from support.tiny_models import LABELS, easy_sentences

import spanscore
from spanscore import InputError

pytestmark = pytest.mark.hf
NAMES = sorted(path.parent.name for path in ROOT.glob("metrics/*/app.py"))


def as_seqeval_module(gold, predicted, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        report = seqeval.metrics.classification_report(gold, predicted, output_dict=True, **options)
    keys = {"precision": "precision", "recall": "recall", "f1": "f1-score"}
    result = {f"overall_{key}": report["micro avg"][theirs] for key, theirs in keys.items()}
    for name, row in report.items():
        if not name.endswith(" avg"):
            result[name] = {key: row[theirs] for key, theirs in keys.items()} | {
                "number": row["support"]
            }
    accuracy = seqeval.metrics.accuracy_score(gold, predicted)
    return result | {"overall_accuracy": accuracy, "macro_f1": report["macro avg"]["f1-score"]}


def test_span_f1_replaces_the_seqeval_module(monkeypatch):
    monkeypatch.chdir(ROOT)
    metric = evaluate.load("./metrics/span_f1")
    predicted = [["I-PER", *PREDICTED[0][1:]], *PREDICTED[1:]]
    for options in (
        {},
        {"mode": "strict"},
        {"zero_division": 1, "suffix": False, "sample_weight": None},
    ):
        result = metric.compute(references=GOLD, predictions=predicted, **options)
        assert json.loads(json.dumps(result)) == result
        del result["signature"]
        assert result == as_seqeval_module(GOLD, predicted, **options)


@pytest.mark.parametrize("name", NAMES)
def test_every_module_loads_both_ways_and_runs_its_examples(name):
    for example in json.loads((ROOT / "metrics" / name / "examples.json").read_text("utf-8")):
        options = example.pop("options", {})
        loaded = evaluate.load(spanscore.metric_path(name), **options)
        assert (loaded.name, isinstance(loaded, evaluate.Metric)) == (name, True)
        for row in zip(*example.values(), strict=True):
            loaded.add(**dict(zip(example, row, strict=True)))
        assert loaded.compute() == spanscore.load_metric(name).compute(**example, **options)
    with pytest.raises(InputError, match="Did you mean 'zero_division'"):
        evaluate.load(spanscore.metric_path(name), zero_divison=1)


def test_redaction_adds_over_batches_and_keeps_documents():
    metric = spanscore.load_metric("redaction", sensitive=["PER"])
    gold = [(0, 4, "PER"), (8, 12, "LOC")]
    for document, masks in (("a", [(0, 12)]), ("a", [(0, 2, "X")]), ("b", [(0, 4, "X")])):
        metric.add(texts="Mira of Lyon", reference=gold, prediction=masks, documents=document)
    result = metric.compute()
    assert (result["characters"]["leaked"], result["characters"]["over_masked"]) == (2, 6)
    assert (result["mention_leak"], result["document_leak"]) == (1 / 3, 1 / 2)
    assert json.loads(json.dumps(result)) == result


def test_batches_share_one_scheme_and_are_copied():
    metric = spanscore.load_metric("span_f1", mode="strict", labels=["O", "B-A", "I-A"])
    metric.add(prediction=[], reference=[])
    ids = torch.tensor([[1, 2, -100]])
    metric.add_batch(references=ids, predictions=ids)
    ids[:] = 0
    assert len(metric) == 2
    assert metric.compute()["A"] == {"precision": 1, "recall": 1, "f1": 1, "number": 1}
    metric = spanscore.load_metric("span_f1", repair="discard")
    metric.add_batch(references=[["B-A", "I-A"]], predictions=[["B-A", "I-A"]])
    metric.add_batch(references=[["B-A"]], predictions=[["S-A"]])
    assert metric.compute()["overall_recall"] == 0.5
    with pytest.raises(InputError, match="no sentences"):
        metric.compute()


def test_spans_survive_an_empty_first_row():
    metric = spanscore.load_metric("mention_f1")
    metric.add(prediction=[], reference=[])
    metric.add(
        prediction=[{"start": np.int64(0), "end": 2, "entity_group": "A"}], reference=[(0, 2, "A")]
    )
    assert metric.compute()["overall_f1"] == 1


@pytest.mark.parametrize(
    "options",
    [{"sample_weight": [1]}, {"mode": "strict", "repair": "conlleval"}, {"average": "macro"}],
)
def test_options_are_honoured_or_refused(options):
    with pytest.raises(InputError):
        spanscore.load_metric("span_f1").compute(references=GOLD, predictions=PREDICTED, **options)


def test_combine():
    combined = evaluate.combine([spanscore.metric_path(name) for name in ("span_f1", "token_f1")])
    combined.add(GOLD[0], GOLD[0])
    combined.add_batch(references=GOLD[1:], predictions=PREDICTED[1:])
    result = combined.compute()
    assert (result["span_f1_overall_recall"], result["token_f1_overall_recall"]) == (3 / 4, 5 / 7)


def test_token_f1_counts_a_wrong_tag_on_both_sides():
    metric = spanscore.load_metric("token_f1")
    result = metric.compute(
        references=[["B-A", "I-A", "O", "B-B", "O"]], predictions=[["B-A", "B-A", "B-B", "O", "O"]]
    )
    assert (result["overall_precision"], result["overall_recall"], result["macro_f1"]) == (
        1 / 3,
        1 / 3,
        1 / 4,
    )
    assert (
        metric.compute(references=[["B-A", "I-A"]], predictions=[["B-A", "E-A"]])["overall_f1"] == 1
    )


def test_fine_grained_keeps_neighbours_apart():
    gold = [["person-actor", "person-director", "O", "location-park", "O", "art-film"]]
    predicted = [["person-actor", "person-other", "O", "building-other", "O", "O"]]
    metric = spanscore.load_metric("fine_grained_f1")
    result = metric.compute(references=gold, predictions=predicted, taxonomy="fewnerd")
    figures = [
        result[key]
        for key in ("fine_micro_f1", "fine_macro_f1", "coarse_micro_f1", "coarse_macro_f1")
    ]
    assert figures == pytest.approx([2 / 7, 1 / 6, 4 / 7, 1 / 4])
    assert (result["within_coarse_errors"], result["across_coarse_errors"]) == (1, 1)
    with pytest.raises(InputError, match="no type 'art-film'"):
        metric.compute(references=gold, predictions=gold, taxonomy={"person-actor": "P"})


@pytest.mark.slow
@pytest.mark.parametrize(("name", "split"), [("span_f1", 1), ("mention_f1", 3)])
def test_two_processes(tmp_path, name, split):
    sides = (
        (GOLD, PREDICTED)
        if name == "span_f1"
        else [list(map(spans_of, side)) for side in (GOLD, PREDICTED)]
    )
    code = (
        "import json, sys, evaluate, spanscore; rank, (gold, predicted) = int(sys.argv[1]), json.loads(sys.argv[2]);"
        f"metric = evaluate.load(spanscore.metric_path({name!r}), num_process=2, process_id=rank, cache_dir={str(tmp_path)!r});"
        f"part = slice({split}, None) if rank else slice({split});"
        "print(json.dumps(metric.compute(references=gold[part], predictions=predicted[part])))"
    )
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", code, rank, json.dumps(sides)], stdout=subprocess.PIPE
        )
        for rank in "01"
    ]
    results = [json.loads(process.communicate(timeout=200)[0]) for process in processes]
    assert results == [
        spanscore.load_metric(name).compute(references=sides[0], predictions=sides[1]),
        None,
    ]
    assert results[0]["overall_f1"] == pytest.approx(4 / 9)


def labelled_dataset(tokens, tags, names):
    features = {
        "tokens": datasets.Sequence(datasets.Value("string")),
        "ner_tags": datasets.Sequence(datasets.ClassLabel(names=names)),
    }
    return datasets.Dataset.from_dict(
        {"tokens": tokens, "ner_tags": tags}, datasets.Features(features)
    )


def test_columns_and_tensors():
    data = labelled_dataset([[""] * len(row) for row in GOLD], GOLD, LABELS)
    for column in (data["ner_tags"], data.with_format("torch")["ner_tags"]):
        assert (
            counts(spanscore.score(references=column, predictions=PREDICTED, labels=LABELS))
            == COUNTS
        )
    if not isinstance(data["ner_tags"], list):
        with pytest.raises(InputError, match="not the order"):
            spanscore.score(
                references=data["ner_tags"], predictions=PREDICTED, labels=sorted(LABELS)
            )


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_as_the_evaluators_metric(tiny_tagger):
    tokens = [["Rosa", "left", "Oslo"], ["Mateo", "left", "Nova", "Scotia"]]
    data = labelled_dataset(
        tokens, [["B-PER", "O", "B-LOC"], ["B-PER", "O", "B-LOC", "I-LOC"]], LABELS
    )
    result = evaluate.evaluator("token-classification").compute(
        tiny_tagger, data, metric=spanscore.load_metric("span_f1")
    )
    scores = spanscore.run(tiny_tagger, data).scores
    assert (result["overall_f1"], result["overall_accuracy"]) == (scores.f1, scores.accuracy)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "extra", [{}, {"batch_eval_metrics": True}, {"eval_do_concat_batches": False}]
)
@pytest.mark.parametrize("preprocess", [None, spanscore.argmax_logits])
def test_inside_a_trainer(tiny_tagger, tmp_path, extra, preprocess):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_tagger)
    model = transformers.AutoModelForTokenClassification.from_pretrained(tiny_tagger).eval()
    rows, gold, predicted = [], [], []
    for tokens, tags in zip(*easy_sentences(21), strict=True):
        encoding = tokenizer(tokens, is_split_into_words=True)
        words = encoding.word_ids()
        labels = [
            -100 if w is None or w == words[i - 1] else LABELS.index(tags[w])
            for i, w in enumerate(words)
        ]
        rows.append({"input_ids": encoding["input_ids"], "labels": labels})
        best = model(torch.tensor([encoding["input_ids"]])).logits[0].argmax(-1)
        predicted.append(
            [LABELS[tag_id] for tag_id, label in zip(best, labels, strict=True) if label != -100]
        )
        gold.append(tags)
    trainer = transformers.Trainer(
        model,
        transformers.TrainingArguments(tmp_path, report_to=[], use_cpu=True, **extra),
        data_collator=transformers.DataCollatorForTokenClassification(tokenizer),
        compute_metrics=spanscore.compute_metrics(model.config.id2label, per_type=True),
        preprocess_logits_for_metrics=preprocess,
    )
    expected = as_seqeval_module(gold, predicted)
    for _ in range(2):
        metrics = trainer.evaluate(rows)
        for key in ("precision", "recall", "f1", "accuracy"):
            assert metrics[f"eval_{key}"] == pytest.approx(expected[f"overall_{key}"])
        assert (metrics["eval_macro_f1"], metrics["eval_LOC_number"]) == pytest.approx(
            (expected["macro_f1"], 21)
        )
    trainer.log_metrics("eval", metrics)


def test_the_hook_refuses_wrong_labels():
    with pytest.raises(InputError, match="LABEL_0"):
        spanscore.compute_metrics({0: "LABEL_0", 1: "LABEL_1"})
    with pytest.raises(InputError, match="3 classes"):
        spanscore.compute_metrics(LABELS)((np.zeros((1, 2, 3)), np.zeros((1, 2), int)))


@pytest.mark.parametrize("references", ["B-A E-A O S-B", "B-A L-A O U-B", "B-A I-A O B-B"])
@pytest.mark.parametrize("predictions", ["B-A I-A O B-B", "I-A E-A O E-B", "B-A E-A O S-B"])
def test_token_f1_of_equal_mentions_in_other_schemes(references, predictions):
    sides = {"references": [references.split()], "predictions": [predictions.split()]}
    assert spanscore.load_metric("token_f1").compute(**sides)["overall_f1"] == 1
