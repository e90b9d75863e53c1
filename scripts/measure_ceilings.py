"""The best scores that a perfect model could reach, where the input or output form sets a limit."""

import transformers

import spanscore
from spanscore.corpora.catalogue import find_dataset
from spanscore.corpora.request import DataRequest
from spanscore.generated.syntax import render
from spanscore.tagging.label_set import LabelSet
from spanscore.tagging.subwords import Subwords

TOKENIZERS = ("google-bert/bert-base-multilingual-cased", "FacebookAI/xlm-roberta-base")
JSON_CORPORA = ("crossner/conll2003", "crossner/politics", "openner/GermEval_deu", "klue-ner")


def subword_ceilings() -> None:
    """Each subword gets the gold tag of its first character, as in training."""
    corpus = find_dataset("klue-ner", DataRequest()).source().whole()
    tokens, tags = corpus.tokens(), corpus.iob2()
    labels, gold = LabelSet("gold", tags.names), tags.rows()
    for name in TOKENIZERS:
        subwords = Subwords(transformers.AutoTokenizer.from_pretrained(name), 512)
        predictions = [
            labels.spread(encoded, [labels.tags.index(row[first]) for first, _ in encoded.ranges])
            for row, encoded in zip(gold, subwords.encode(tokens, "text"), strict=True)
        ]
        metric = spanscore.load_metric("klue_ner")
        result = metric.compute(references=gold, predictions=predictions, tokens=tokens)
        print(
            f"{name}: entity F1 {result['entity_macro_f1']:.2%}, "
            f"character F1 {result['char_macro_f1']:.2%}"
        )


def json_ceilings() -> None:
    for name in JSON_CORPORA:
        rows = find_dataset(name, DataRequest()).source().whole().sentences()
        scores = spanscore.score_generated(
            references=[row.spans for row in rows],
            predictions=[render(row.tokens, row.spans, "json") for row in rows],
            tokens=[row.tokens for row in rows],
            output_format="json",
        )
        print(f"{name}: JSON micro F1 {scores.f1:.2%}")


if __name__ == "__main__":
    subword_ceilings()
    json_ceilings()
