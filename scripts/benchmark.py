"""Times spanscore beside its peers, in one run. docs/performance.md has the method and figures.

It needs the development environment, and in $SPANSCORE_DATA a folder `predictions` with two
two-column files of predictions for the crossner/conll2003 test split.
"""

import compileall
import gc
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import spanscore
from spanscore.annotation.encoding import iob2_labels
from spanscore.corpora.catalogue import DataRequest, find_dataset

Row = tuple[str, float, str, float]
Tags = list[list[str]]

COPIES = 22  # 1,021,570 tokens
MODEL = "dslim/bert-base-NER"
PEAK_MEMORY = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def best_time(action: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        gc.collect()
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return min(times)


class Data:
    @cached_property
    def files(self) -> list[Path]:
        gold = find_dataset("crossner/conll2003", DataRequest()).source().files[0]
        return [gold, *sorted(Path(os.environ["SPANSCORE_DATA"], "predictions").iterdir())[:2]]

    def column(self, file: int, column: int = 1, copies: int = 1) -> Tags:
        """Every string is an object of its own, as when a program reads a file."""
        text = (self.files[file].read_text("utf-8").strip() + "\n\n") * copies
        blocks = text.strip().split("\n\n")
        return [block.split()[column::2] for block in blocks]


def lists(data: Data) -> Iterator[Row]:
    from nervaluate import Evaluator
    from seqeval.metrics import classification_report, f1_score
    from seqscore.scoring import score_label_sequences

    gold, predicted = data.column(0, copies=COPIES), data.column(1, copies=COPIES)
    sides = {"references": gold, "predictions": predicted}
    scores = spanscore.score(**sides)
    assert abs(scores.f1 - f1_score(gold, predicted)) < 1e-12
    ours = best_time(lambda: spanscore.score(**sides).to_dict(), 7)
    peers: dict[str, Callable[[], object]] = {
        "seqeval f1_score": lambda: f1_score(gold, predicted),
        "SeqScore": lambda: score_label_sequences(predicted, gold, "BIO", repair="conlleval"),
        "nervaluate": lambda: Evaluator(gold, predicted, list(scores.per_type), "list").evaluate(),
    }
    for name, peer in peers.items():
        yield "score, lists of strings", ours, name, best_time(peer)
    metric = spanscore.load_metric("span_f1")
    report = best_time(lambda: classification_report(gold, predicted))
    yield "span_f1 compute", best_time(lambda: metric.compute(**sides), 7), "seqeval report", report


def hook(data: Data) -> Iterator[Row]:
    from seqeval.metrics import classification_report

    sides = [data.column(file, copies=COPIES) for file in (0, 1)]
    labels = iob2_labels({tag[2:] for row in sides[0] for tag in row if tag != "O"})
    gold, predicted = (np.full((len(sides[0]), 128), fill) for fill in (-100, 0))
    for ids, side in zip((gold, predicted), sides, strict=True):
        for index, row in enumerate(side):
            ids[index, 1 : len(row) + 1] = list(map(labels.index, row))

    def usual_recipe() -> object:
        pairs = (
            [
                [labels[own] for own, label in zip(row, mask, strict=True) if label != -100]
                for row, mask in zip(ids, gold, strict=True)
            ]
            for ids in (gold, predicted)
        )
        return classification_report(*pairs)

    metrics = spanscore.compute_metrics(labels, per_type=True)
    ours = best_time(lambda: metrics((predicted, gold)), 7)
    yield "Trainer hook, padded ids", ours, "the usual recipe", best_time(usual_recipe, 2)


def statistics(data: Data) -> Iterator[Row]:
    from seqeval.metrics import f1_score

    gold, systems = data.column(0), {"a": data.column(1), "b": data.column(2)}
    ours = best_time(lambda: spanscore.compare(references=gold, predictions=systems))
    once = best_time(lambda: [f1_score(gold, tags) for tags in systems.values()], 5)
    yield "compare, 10,000 resamples", ours, "seqeval per resample (extrapolated)", once * 10_000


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


def runner(data: Data) -> Iterator[Row]:
    import torch
    import transformers

    from spanscore.systems.tagger.fast_linear import fast_linear

    tokens, tags = data.column(0, 0)[::8], data.column(0)[::8]
    rows = [{"tokens": words, "tags": own} for words, own in zip(tokens, tags, strict=True)]
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForTokenClassification.from_pretrained(MODEL).eval()
    encoded = [
        {"input_ids": ids} for ids in tokenizer(tokens, is_split_into_words=True)["input_ids"]
    ]
    layers = [layer for layer in model.modules() if isinstance(layer, torch.nn.Linear)]
    subwords = sum(map(len, {tuple(row["input_ids"]) for row in encoded}))

    def ours() -> float:
        return best_time(lambda: spanscore.run(model, rows, tokenizer=tokenizer, device="cpu"), 1)

    def products() -> float:
        """Every linear layer on each subword of the distinct sentences, and nothing else."""
        inputs = {layer.in_features: torch.randn(512, layer.in_features) for layer in layers}
        with torch.no_grad(), fast_linear(model):
            return best_time(lambda: [f(inputs[f.in_features]) for f in layers], 5) * subwords / 512

    def in_turns() -> tuple[float, float]:
        """A shared machine's speed drifts by more than these two differ."""
        whole, part = zip(*((ours(), products()) for _ in range(5)), strict=True)
        return min(whole), min(part)

    pipeline = transformers.pipeline(
        "token-classification", model, tokenizer=tokenizer, device="cpu"
    )
    seconds, alone = in_turns()
    texts = list(map(" ".join, tokens))
    yield "run", seconds, "transformers pipeline", best_time(lambda: pipeline(texts), 2)
    with tempfile.TemporaryDirectory() as scratch:
        arguments = transformers.TrainingArguments(
            scratch, use_cpu=True, disable_tqdm=True, report_to=[]
        )
        trainer = transformers.Trainer(
            model, arguments, transformers.DataCollatorWithPadding(tokenizer)
        )
        yield "run", seconds, "Trainer.predict", best_time(lambda: trainer.predict(encoded), 2)
    yield "run", seconds, "its matrix products alone", alone


PARTS = {part.__name__: part for part in (command, lists, hook, statistics, runner)}


def main(parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None) -> None:
    """Print a Markdown table. Run it on an idle machine."""
    if "SPANSCORE_DATA" not in os.environ or set(parts or ()) - PARTS.keys():
        raise typer.BadParameter(f"Set SPANSCORE_DATA, and choose from {', '.join(PARTS)}.")
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print("| spanscore | Time | Against | Time | Ratio |\n|---|---:|---|---:|---:|")
    data = Data()
    for name in parts or PARTS:
        for task, ours, peer, theirs in PARTS[name](data):
            ratio = theirs / ours
            shown = f"{ratio:.0%}" if "products" in peer else f"{ratio:,.1f}x"
            print(f"| {task} | {ours:.3g} s | {peer} | {theirs:,.2f} s | {shown} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
