"""`encode_dataset` and the hook's `dataset=`: what `Trainer` reports is what `run` reports."""

import json
import os
import subprocess
import sys

import datasets
import numpy as np
import pytest
import transformers
from support.samples import DEMO, read_two_columns
from support.servers import free_port
from support.tiny_models import LABELS, easy_korean, easy_sentences

import spanscore
from spanscore import InputError, SpanscoreWarning
from spanscore.hf.trainer_rows import COLUMN, read_windows

pytestmark = [pytest.mark.hf, pytest.mark.filterwarnings("ignore")]
SIDES = read_two_columns(DEMO / "test.txt")
WORDS = [{"tokens": tokens, "tags": tags} for tokens, tags in zip(*SIDES, strict=True)][:21]
WORDS += [
    {"tokens": ["\u200b"], "tags": ["B-PER"]},  # no subword, and so no window
    {"tokens": ["Oslo", "xyz", "\u200b", "by"] * 40, "tags": ["B-LOC", "B-PER", "B-ORG", "O"] * 40},
]
TEXTS = [
    {"text": "Rosas aide left Oslo-based firms.", "spans": [[0, 4, "PER"], [16, 20, "LOC"]]},
    {
        "text": "Nova Scotia  xyz. " * 30,
        "spans": [[0, 11, "LOC"], [0, 4, "ORG"], [522, 533, "LOC"]],
    },
    *({"text": " ".join(row), "spans": [[0, len(row[0]), "person"]]} for row in SIDES[0][:9]),
]
TEXTS = [
    {**row, "spans": [dict(zip(("start", "end", "label"), s, strict=True)) for s in row["spans"]]}
    for row in TEXTS
]


@pytest.fixture(scope="module")
def model(tiny_tagger):
    return transformers.AutoModelForTokenClassification.from_pretrained(tiny_tagger)


@pytest.fixture
def tokenizer(tiny_tagger):
    return transformers.AutoTokenizer.from_pretrained(tiny_tagger)


@pytest.fixture
def evaluate(model, tokenizer, tmp_path):
    def run(encoded, arguments=None, preprocess=None, **options):
        options = {"labels": LABELS, "dataset": encoded, "per_type": True, **options}
        return transformers.Trainer(
            model,
            transformers.TrainingArguments(tmp_path, report_to=[], use_cpu=True, **arguments or {}),
            transformers.DataCollatorForTokenClassification(tokenizer),
            eval_dataset=encoded,
            compute_metrics=spanscore.compute_metrics(**options),
            preprocess_logits_for_metrics=preprocess,
        ).evaluate()

    return run


def assert_as_run(metrics, model, data, prefix="eval_", **options):
    scores = spanscore.run(model, data, **options).scores
    assert scores.micro.tp
    assert metrics.items() >= scores.to_metrics(prefix).items()


@pytest.mark.parametrize("preprocess", [None, spanscore.argmax_logits])
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"batch_eval_metrics": True},
        {"eval_do_concat_batches": False, "remove_unused_columns": False},
        {"batch_eval_metrics": True, "include_for_metrics": ["inputs"]},
    ],
)
def test_several_sets_score_as_in_a_run(evaluate, model, tokenizer, arguments, preprocess):
    sets = {"words": WORDS, "texts": TEXTS}
    encoded = {n: spanscore.encode_dataset(d, tokenizer, labels=LABELS) for n, d in sets.items()}
    assert len(encoded["words"]) > len(WORDS)
    metrics = evaluate(encoded, arguments, preprocess)
    for name, data in sets.items():
        assert_as_run(metrics, model, data, f"eval_{name}_")


@pytest.mark.parametrize("aggregation", ["simple", "average"])
def test_another_aggregation(evaluate, model, tokenizer, aggregation):
    options = {"aggregation": aggregation, "max_length": 12}
    encoded = spanscore.encode_dataset(TEXTS, tokenizer, labels=LABELS, **options)
    metrics = evaluate(encoded, match="overlap")
    assert_as_run(metrics, model, TEXTS, match="overlap", **options)
    with pytest.raises(InputError, match="needs the logits"):
        evaluate(encoded, preprocess=spanscore.argmax_logits, threshold=0.1)


def labelled(encoded):
    names = encoded.features["labels"].feature.names
    return [names[label] for row in encoded["labels"] for label in row if label != -100]


def test_each_word_is_labelled_once(tokenizer):
    rows = WORDS[:21]
    encoded = spanscore.encode_dataset(rows, tokenizer, max_length=8)
    assert labelled(encoded) == [tag for row in rows for tag in row["tags"]]
    assert max(map(len, encoded["input_ids"])) == 8
    text = {"text": "xyz Scotia, abc", "spans": [{"start": 0, "end": 10, "label": "location"}]}
    bilou = ["[PAD]", "O", "U-LOC", "L-LOC", "I-LOC", "B-LOC"]
    encoded = spanscore.encode_dataset([text], tokenizer, labels=bilou)
    assert labelled(encoded) == ["B-LOC", "L-LOC", "O", "O"]
    with pytest.warns(SpanscoreWarning, match="no tag for MISC, ORG, PER"):
        spanscore.encode_dataset(rows, tokenizer, labels=bilou)


def test_splits_share_the_data_s_own_labels(tokenizer):
    names = ["B-PER", "O", "I-PER", "B-LOC"]
    tags = datasets.Sequence(datasets.ClassLabel(names=names))
    splits = {
        split: datasets.Dataset.from_dict({"tokens": [["Rosa", "by"]], "ner_tags": [ids]})
        for split, ids in {"train": [0, 1], "dev": [1, 3]}.items()
    }
    typed = datasets.DatasetDict(splits).cast_column("ner_tags", tags)
    for encoded in (
        spanscore.encode_dataset(typed, tokenizer),
        spanscore.encode_dataset(splits, tokenizer, labels=names),
    ):
        assert encoded["train"].features["labels"].feature.names == names
        assert encoded["dev"][0]["labels"] == [-100, 1, 3, -100]
    with pytest.warns(SpanscoreWarning, match="its loss is wrong"):
        spanscore.compute_metrics(sorted(names), dataset=encoded)


def test_rows_that_were_moved(evaluate, model, tokenizer, tmp_path):
    spanscore.encode_dataset(WORDS, tokenizer, labels=LABELS).save_to_disk(tmp_path / "saved")
    encoded = datasets.load_from_disk(tmp_path / "saved")
    shuffled = encoded.shuffle(seed=0)
    assert_as_run(evaluate(shuffled), model, WORDS)
    assert_as_run(evaluate(encoded.select(range(15))), model, WORDS[:15])
    with pytest.raises(InputError, match="each window of sentence 22"):
        evaluate(encoded.select(range(len(encoded) - 1)))
    with pytest.raises(InputError, match="include_for_metrics"):
        evaluate(shuffled, dataset=encoded)
    with pytest.raises(InputError, match="encode_dataset"):
        spanscore.compute_metrics(LABELS, dataset=encoded.remove_columns("spanscore"))
    tokenizer.padding_side = "left"
    perfect = transformers.DataCollatorForTokenClassification(tokenizer)(list(shuffled))
    ids, labels = perfect["input_ids"].numpy(), perfect["labels"].numpy()
    hook = spanscore.compute_metrics(LABELS, dataset=encoded)
    metrics = hook(transformers.EvalPrediction(np.maximum(labels, 0), labels, ids))
    mentions = sum(tag.startswith("B-") for row in WORDS for tag in row["tags"])
    assert (metrics["precision"], metrics["recall"]) == (1, (mentions - 41) / mentions)


def test_a_protocol_s_own_score(evaluate, model, tokenizer, tmp_path):
    (path := tmp_path / "korean.tsv").write_text(easy_korean(12), "utf-8")
    encoded = spanscore.encode_dataset(path, tokenizer, labels=LABELS)
    metrics = evaluate(encoded, protocol="klue-ner")
    scores = spanscore.run(model, path, protocol="klue-ner").scores
    assert metrics.items() >= scores.to_metrics("eval_").items()
    assert (metrics["eval_char_macro_f1"] > 0, metrics["eval_PER_number"]) == (True, 12)
    with pytest.raises(InputError, match="dataset="):
        spanscore.compute_metrics(LABELS, protocol="klue-ner")

    hook = spanscore.compute_metrics(["O", "B-Artist", "B-Athlete"], protocol="multiconer2")
    metrics = hook((np.array([[1, 0, 1]]), np.array([[1, 0, 2]])))
    assert (metrics["macro_f1"], metrics["coarse_macro_f1"]) == (pytest.approx(1 / 3), 1)


def test_the_keys_do_not_depend_on_what_occurs():
    hook = spanscore.compute_metrics(LABELS, per_type=True, exclude_types=["MISC"])
    nothing, everything = np.full((1, 9), LABELS.index("O")), np.arange(9)[None]
    assert hook((nothing, nothing)).keys() == hook((everything, everything)).keys()
    assert (hook((nothing, nothing))["PER_f1"], "MISC_f1" in hook((nothing, nothing))) == (0, False)


def test_training_selects_by_a_type(tiny_encoder, tokenizer, tmp_path):
    rows = [{"tokens": a, "tags": b} for a, b in zip(*easy_sentences(32), strict=True)]
    encoded = spanscore.encode_dataset(rows, tokenizer, labels=LABELS, max_length=8)
    transformers.set_seed(0)
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        tiny_encoder, id2label=dict(enumerate(LABELS))
    )
    arguments = {"eval_strategy": "epoch", "save_strategy": "epoch", "learning_rate": 0.02}
    trainer = transformers.Trainer(
        model,
        transformers.TrainingArguments(
            tmp_path, metric_for_best_model="PER_f1", report_to=[], use_cpu=True, **arguments
        ),
        transformers.DataCollatorForTokenClassification(tokenizer),
        encoded,
        encoded,
        compute_metrics=spanscore.compute_metrics(LABELS, dataset=encoded, per_type=True),
    )
    trainer.train()
    assert trainer.state.best_metric > 0.9


SCRIPT = """
import json, sys, spanscore, transformers
name, rows = sys.argv[1], json.load(open("rows.json"))
model = transformers.AutoModelForTokenClassification.from_pretrained(name)
tokenizer = transformers.AutoTokenizer.from_pretrained(name)
encoded = spanscore.encode_dataset(rows, tokenizer, labels=model.config.id2label)
for batched in (False, True):
    trainer = transformers.Trainer(
        model,
        transformers.TrainingArguments(".", use_cpu=True, report_to=[], batch_eval_metrics=batched),
        transformers.DataCollatorForTokenClassification(tokenizer),
        compute_metrics=spanscore.compute_metrics(model.config.id2label, dataset=encoded, per_type=True),
    )
    assert trainer.args.world_size == 2 and len(encoded) % 16
    with open(f"{batched}-{trainer.args.process_index}.metrics", "w") as file:
        json.dump(trainer.evaluate(encoded), file)
"""


@pytest.mark.slow
def test_two_processes(model, tiny_tagger, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "rows.json").write_text(json.dumps(WORDS))
    launcher = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *launcher, "script.py", tiny_tagger],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        cwd=tmp_path,
        check=True,
        timeout=400,
    )
    results = list(tmp_path.glob("*.metrics"))
    assert len(results) == 4
    for path in results:
        assert_as_run(json.loads(path.read_text()), model, WORDS)


def test_discontinuous_references_reach_the_hook(tokenizer):
    rows = [
        {
            "tokens": ["Oslo", "and", "Rosa"],
            "spans": [{"fragments": [[0, 1], [2, 3]], "label": "LOC"}],
        }
    ]
    with pytest.warns(SpanscoreWarning, match="Each fragment"):
        encoded = spanscore.encode_dataset(rows, tokenizer, labels=LABELS)
    assert [LABELS[at] for at in encoded[0]["labels"] if at >= 0] == ["B-LOC", "O", "B-LOC"]
    ((stored, _),) = read_windows(encoded.data.column(COLUMN).to_pylist())
    assert stored.gold.spans[0].fragments == ((0, 1), (2, 3))
