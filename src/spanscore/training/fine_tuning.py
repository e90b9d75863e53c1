"""Fine-tunes an encoder, selecting the epoch by the dev score."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
import transformers

from spanscore.annotation.aliases import match_types
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.encoding import encode, iob2_labels
from spanscore.errors import InputError
from spanscore.protocols.predictions import RawReader
from spanscore.protocols.protocol import Protocol
from spanscore.runner.settings import RunSettings
from spanscore.scoring.options import Options
from spanscore.systems import pretrained
from spanscore.systems.predictor import Task
from spanscore.systems.processes import Processes
from spanscore.systems.startup import collection_paused
from spanscore.systems.tagger.adapter import Adapter
from spanscore.systems.tagger.classifier import Tagger
from spanscore.systems.tagger.crf import Crf
from spanscore.tagging.inputs import sentences_of
from spanscore.training.batches import UNLABELLED, Example
from spanscore.training.data import TrainingData
from spanscore.training.optimisation import Optimisation
from spanscore.training.recipes import Recipe


@dataclass
class Training:
    """One fine-tuning."""

    model: str
    data: TrainingData
    recipe: Recipe
    seed: int
    protocol: Protocol
    settings: RunSettings
    processes: Processes = field(default_factory=Processes)

    def fit(self) -> tuple[Tagger, dict[str, Any]]:
        """The model at its best epoch, and the record of its training."""
        data = self.data
        train, validation = (
            Corpus.from_sentences(name, rows)
            for name, rows in (("train", data.train), ("validation", data.validation))
        )
        found = {span.label for row in (*data.pretraining, *data.train) for span in row.spans}
        if not len(train.spans):
            raise InputError("The training data has no mentions, so there is nothing to learn.")
        types = tuple(sorted(data.types | found))
        transformers.set_seed(self.seed)
        tagger = self._new_tagger(iob2_labels(types))
        base = pretrained.describe(tagger.model)["revision"]
        tagger.prepare(Task(types, train.is_character_level(), lambda: train))
        settings = {
            "format": 1,
            "crf": self.recipe.crf,
            "feed": tagger.feed,
            "max_length": tagger.max_length,
        }
        setattr(tagger.model.config, pretrained.CONFIG_KEY, settings)

        loading = self.settings.system.loading
        optimisation = Optimisation(
            tagger,
            self.recipe,
            self.seed,
            pretrained.choose_device(loading.device),
            pretrained.torch_dtype(loading.dtype or "float32"),
            self.processes,
            self.settings.progress,
        )
        if data.pretraining:
            optimisation.pretrain(_examples(tagger, data.pretraining, types))
        selection = optimisation.fit(
            _examples(tagger, data.train, types), partial(self._dev_score, tagger, validation)
        )
        tagger.model.config._commit_hash = None
        return tagger, {
            "base_model": {"name": self.model, "revision": base},
            "recipe": self.recipe.to_record(),
            "seed": self.seed,
            "processes": self.processes.count,
            "train_sentences": len(data.train),
            "selected_on": data.selection,
            "best_epoch": selection.best_epoch,
            "dev_scores": selection.dev_scores,
        }

    @collection_paused()
    def _new_tagger(self, labels: list[str]) -> Tagger:
        loading = self.settings.system.loading.without("dtype")
        if Adapter.find(self.model, loading):
            raise InputError(
                f"{self.model} is an adapter, and training needs a whole model. Save one with "
                "PEFT's merge_and_unload(), or train its base model."
            )
        config = pretrained.load_config(self.model, loading)
        keeps_head = list(config.id2label.values()) == labels
        config.id2label, config.label2id = (
            dict(enumerate(labels)),
            {n: i for i, n in enumerate(labels)},
        )
        if hasattr(config, pretrained.CONFIG_KEY):
            delattr(config, pretrained.CONFIG_KEY)
        model, _ = pretrained.load_weights(
            transformers.AutoModelForTokenClassification,
            self.model,
            loading,
            config=config,
            ignore_mismatched_sizes=True,
        )
        head = getattr(model, "classifier", None)
        if not keeps_head and isinstance(head, torch.nn.Linear):
            # A head of the same size but for other labels would otherwise be kept.
            torch.nn.init.normal_(head.weight, std=getattr(config, "initializer_range", 0.02))
            if head.bias is not None:
                torch.nn.init.zeros_(head.bias)
        tokenizer = pretrained.load_tokenizer(self.model, loading)
        crf = Crf(len(labels)) if self.recipe.crf else None
        return Tagger(self.model, model, tokenizer, self.settings.system.tagging, Options(), crf)

    def _dev_score(self, tagger: Tagger, validation: Corpus) -> float:
        given = self.settings.scoring.options.without("labels", "scheme", "suffix")
        aliases = match_types(tagger.labels.types, validation.spans.types)
        given = given.renaming({**aliases, **given.own_renames})
        raws = dict(self.processes.predict(tagger, sentences_of(validation)))
        chunk = validation, [raws[index] for index in range(len(validation))]
        reader = RawReader(self.protocol, self.protocol.options(given), None)
        scores = reader.evaluate([chunk], keep_text=False).scores
        return scores.also[self.recipe.select_by] if self.recipe.select_by else scores.main.value


def _examples(
    tagger: Tagger, sentences: Sequence[Sentence], types: tuple[str, ...]
) -> list[Example]:
    """A unit takes the tag of its first token, and is labelled in exactly one window."""
    corpus = Corpus.from_sentences("train", sentences)
    tag_ids, starts = encode(corpus.spans.over(types), corpus.offsets).ids, corpus.offsets.tolist()
    examples: list[Example] = []
    for start, encoded in zip(
        starts, tagger.subwords.encode(sentences_of(corpus), tagger.feed), strict=False
    ):
        for window in tagger.subwords.windows(encoded):
            labels = [UNLABELLED] * len(window.ids)
            for unit, head in enumerate(window.heads, window.first_unit):
                labels[head] = int(tag_ids[start + encoded.ranges[unit][0]])
            examples.append(Example(window.ids, labels))
    return examples
