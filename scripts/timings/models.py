"""Running and training models, beside transformers' own tools."""

import inspect
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import huggingface_hub

import spanscore
from spanscore.corpora.catalogue import find_dataset
from spanscore.corpora.request import DataRequest
from timings.measuring import Data, Row, best_time

MODEL = "dslim/bert-base-NER"
ENCODER = "distilbert/distilbert-base-cased"
EPOCHS, BATCH_SIZE = 3, 32
SENTENCES = 128  # of each split, in training; 1000 takes them all, and three times as long


def runner(data: Data) -> Iterator[Row]:
    import torch
    import transformers

    from spanscore.systems.tagger.fast_linear import fast_linear

    tokens, tags = data.column(0, 0)[::12], data.column(0)[::12]
    rows = [{"tokens": words, "tags": row} for words, row in zip(tokens, tags, strict=True)]
    records = list(map(_as_text, tokens, tags))
    texts = [record["text"] for record in records]
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForTokenClassification.from_pretrained(MODEL).eval()
    # WordPiece cuts at spaces, so these are the subwords of the words as well.
    encoded = [{"input_ids": ids} for ids in tokenizer(texts)["input_ids"]]
    layers = [layer for layer in model.modules() if isinstance(layer, torch.nn.Linear)]
    subwords = sum(map(len, {tuple(row["input_ids"]) for row in encoded}))

    def ours(source: list[dict[str, Any]]) -> float:
        return best_time(lambda: spanscore.run(model, source, tokenizer=tokenizer, device="cpu"), 1)

    def products() -> float:
        """Every linear layer on each subword of the distinct sentences, and nothing else."""
        inputs = {layer.in_features: torch.randn(512, layer.in_features) for layer in layers}
        with torch.no_grad(), fast_linear(model):
            return best_time(lambda: [f(inputs[f.in_features]) for f in layers], 3) * subwords / 512

    pipeline = transformers.pipeline(
        "token-classification", model, tokenizer=tokenizer, device="cpu"
    )
    seconds, on_text, alone = _in_turns(2, partial(ours, rows), partial(ours, records), products)
    yield "run", seconds, "its matrix products alone", alone
    yield "run, raw text", on_text, "its matrix products alone", alone
    yield "run, raw text", on_text, "transformers pipeline", best_time(lambda: pipeline(texts), 1)
    with tempfile.TemporaryDirectory() as scratch:
        arguments = transformers.TrainingArguments(
            scratch, use_cpu=True, disable_tqdm=True, report_to=[]
        )
        trainer = transformers.Trainer(
            model, arguments, transformers.DataCollatorWithPadding(tokenizer)
        )
        yield "run", seconds, "Trainer.predict", best_time(lambda: trainer.predict(encoded), 1)


def startup(data: Data) -> Iterator[Row]:
    """Whole processes. The first fills the caches; the others do not wait for the Hub."""
    with tempfile.TemporaryDirectory() as scratch:
        sentence = Path(scratch, "sentence.txt")
        sentence.write_text("Obama B-PER\nvisited O\nParis B-LOC\n. O\n", "utf-8")
        ours, theirs = (
            _command("run", MODEL, sentence, "--out", Path(scratch, "run"), "--overwrite"),
            _script(_load_only, MODEL),
        )
        _process(ours)
        seconds, loading = _in_turns(
            2,
            *(
                lambda words=words: _process(words, HF_HUB_OFFLINE="1")[0]
                for words in (ours, theirs)
            ),
        )
    yield "run, one sentence", seconds, "importing transformers and loading the model", loading


def training(data: Data) -> Iterator[Row]:
    """Whole processes, once each. Both score dev after each epoch, save, and score test."""
    folder = find_dataset("crossner/politics", DataRequest()).source().files[0].parent
    # So that neither pays for the download.
    huggingface_hub.snapshot_download(ENCODER, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    with tempfile.TemporaryDirectory() as scratch:
        recipe = ["--epochs", EPOCHS, "--batch-size", BATCH_SIZE, "--limit", SENTENCES]
        ours, report = _process(
            _command(
                "train",
                ENCODER,
                "crossner/politics",
                *recipe,
                "--out",
                Path(scratch, "ours"),
                "--json",
            )
        )
        theirs, printed = _process(
            _script(
                _stock_recipe,
                ENCODER,
                str(folder),
                f"{scratch}/stock",
                EPOCHS,
                BATCH_SIZE,
                SENTENCES,
            )
        )
    our_f1, stock = json.loads(report)["micro"]["f1"], float(printed.splitlines()[-1])
    yield f"train (F1 {100 * our_f1:.1f})", ours, f"the stock recipe (F1 {100 * stock:.1f})", theirs


def _as_text(words: list[str], tags: list[str]) -> dict[str, Any]:
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    spans: list[dict[str, Any]] = []
    for start, word, tag in zip(starts, words, tags, strict=False):
        if tag.startswith("B-"):
            spans.append({"start": start, "label": tag[2:]})
        if tag != "O":
            spans[-1]["end"] = start + len(word)
    return {"text": " ".join(words), "spans": spans}


def _in_turns(rounds: int, *timers: Callable[[], float]) -> list[float]:
    """The best of each. A shared machine's speed drifts by more than they differ."""
    times = [[timer() for timer in timers] for _ in range(rounds)]
    return [min(repeats) for repeats in zip(*times, strict=True)]


def _command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "spanscore", *map(str, arguments)]


def _script(function: Callable[..., None], *arguments: object) -> list[str]:
    """The function by itself, so that its process imports nothing of ours."""
    source = f"from typing import Any\n{inspect.getsource(function)}"
    return [sys.executable, "-c", f"{source}\n{function.__name__}(*{arguments!r})"]


def _process(words: list[str], **variables: str) -> tuple[float, str]:
    """Its seconds and its output."""
    printed: list[str] = []
    run = partial(
        subprocess.run,
        words,
        check=True,
        capture_output=True,
        text=True,
        env=os.environ | variables,
    )
    return best_time(lambda: printed.append(run().stdout), 1), printed[0]


def _load_only(name: str) -> None:
    import transformers

    transformers.AutoTokenizer.from_pretrained(name)
    transformers.AutoModelForTokenClassification.from_pretrained(name)


def _stock_recipe(
    name: str, folder: str, out: str, epochs: int, batch_size: int, limit: int
) -> None:
    """transformers' token-classification tutorial, with the settings of our CrossNER recipe."""
    from pathlib import Path

    import transformers
    from seqeval.metrics import f1_score

    splits = {
        split: [
            (block.split()[::2], block.split()[1::2])
            for block in Path(folder, f"{split}.txt").read_text("utf-8").strip().split("\n\n")
        ][:limit]
        for split in ("train", "dev", "test")
    }
    names = sorted({tag for rows in splits.values() for _, tags in rows for tag in tags})
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def encode(words: list[str], tags: list[str]) -> Any:
        row = tokenizer(words, is_split_into_words=True, truncation=True)
        owners = row.word_ids()
        row["labels"] = [
            -100 if word in (None, before) else names.index(tags[word])
            for before, word in zip([None, *owners], owners, strict=False)
        ]
        return row

    def metrics(found: Any) -> dict[str, float]:
        gold, predicted = (
            [
                [names[label] for label in row[gold != -100]]
                for row, gold in zip(ids, found.label_ids, strict=True)
            ]
            for ids in (found.label_ids, found.predictions.argmax(-1))
        )
        return {"f1": f1_score(gold, predicted)}

    train, dev, test = ([encode(*row) for row in rows] for rows in splits.values())
    transformers.set_seed(555)
    trainer = transformers.Trainer(
        transformers.AutoModelForTokenClassification.from_pretrained(name, num_labels=len(names)),
        transformers.TrainingArguments(
            out,
            num_train_epochs=epochs,
            per_device_train_batch_size=batch_size,
            lr_scheduler_type="constant",
            max_grad_norm=0,
            seed=555,
            eval_strategy="epoch",
            save_strategy="no",
            disable_tqdm=True,
            report_to=[],
        ),
        transformers.DataCollatorForTokenClassification(tokenizer),
        train,
        dev,
        compute_metrics=metrics,
    )
    trainer.train()
    trainer.save_model()
    print(trainer.predict(test).metrics["test_f1"])


PARTS = (runner, startup, training)
