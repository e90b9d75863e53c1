"""Running and training models, beside transformers' own tools."""

import tempfile
from collections.abc import Iterator

import spanscore
from timings.measuring import Data, Row, best_time

MODEL = "dslim/bert-base-NER"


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


PARTS = (runner,)
