"""Fine-tunes an encoder, selecting the epoch by the dev score."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import torch
import transformers

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.encoding import iob2_labels
from spanscore.annotation.text_arrays import is_unspaced
from spanscore.errors import InputError, notices, setting
from spanscore.evaluation.evaluation import Evaluation
from spanscore.evaluation.plan import Plan
from spanscore.evaluation.predictions import load_predictions
from spanscore.evaluation.type_matching import TypeMatch
from spanscore.protocols.protocol import Protocol
from spanscore.runner.predicting import predict_all
from spanscore.runner.settings import RunSettings
from spanscore.scoring.options import Options
from spanscore.scoring.scores import Main
from spanscore.startup import collection_paused
from spanscore.systems import pretrained
from spanscore.systems.predictor import Task
from spanscore.systems.processes import Processes
from spanscore.systems.tagger.adapter import Adapter
from spanscore.systems.tagger.classifier import Tagger
from spanscore.systems.tagger.crf import Crf
from spanscore.tagging.inputs import sentences_of
from spanscore.tagging.labelling import UNLABELLED, fitting_aggregation, label_units
from spanscore.training.data import TrainingData
from spanscore.training.gradients import Example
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
        tagger.adapt(_task(train, types))
        examples, misfits = self._examples(tagger, train, types, chooses=True)
        settings = {
            "format": 1,
            "crf": self.recipe.crf,
            **tagger.feeding.to_record(),
            "max_length": tagger.max_length,
        }
        setattr(tagger.model.config, pretrained.CONFIG_KEY, settings)

        loading = self.settings.system.loading
        optimisation = Optimisation(
            tagger,
            self.recipe,
            self.seed,
            pretrained.choose_device(loading.device),
            pretrained.torch_dtype(loading.dtype),
            self.processes,
            self.settings.progress,
        )
        if data.pretraining:
            source = Corpus.from_sentences("source domain", data.pretraining)
            optimisation.pretrain(self._examples(tagger, source, types)[0])
        tagger.adapt(_task(validation, types))
        selection = optimisation.fit(examples, partial(self._dev_score, tagger, validation))
        tagger.model.config._commit_hash = None
        return tagger, {
            "base_model": {"name": self.model, "revision": base},
            "recipe": self.recipe.to_record(),
            "seed": self.seed,
            "device": optimisation.device.type,
            "dtype": loading.dtype or "float32",
            "processes": self.processes.count,
            "train_sentences": len(data.train),
            **({} if misfits is None else {"mentions_off_subwords": misfits}),
            "selected_on": data.selection,
            "selected_by": selection.figure,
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

    def _dev_score(self, tagger: Tagger, validation: Corpus) -> Main:
        given = self.settings.scoring.options.without("labels", "scheme", "suffix")
        plan = Plan(self.protocol, given)
        match = TypeMatch.find(tagger.labels.types, validation.spans.types, plan)
        paired = load_predictions([(validation, predict_all(tagger, validation, self.processes))])
        scores = Evaluation.of(paired, plan.protocol, plan.renaming(match.mapping).options).scores
        figure = self.recipe.select_by
        return Main(figure, scores.also[figure]) if figure else scores.main

    def _examples(
        self, tagger: Tagger, corpus: Corpus, types: tuple[str, ...], chooses: bool = False
    ) -> tuple[list[Example], int | None]:
        """For texts, also the number of mentions that cut a subword.

        `chooses` gives the tagger the aggregation that can find these mentions.
        """
        encoded = tagger.feeding.encode(tagger.subwords, sentences_of(corpus))
        is_open = chooses and not self.settings.system.tagging.aggregation
        if is_open and tagger.feeding.aggregation == "first":
            if (fitting := fitting_aggregation(corpus, encoded)) != "first":
                notices.info(f"Using {setting('aggregation', fitting)}: mentions end inside words.")
                tagger.feeding = replace(tagger.feeding, aggregation=fitting)
        aggregation = tagger.feeding.aggregation
        # A CRF must learn the steps between the very units that it will decode.
        only_first = self.recipe.crf and aggregation == "first"
        labelled = label_units(corpus, encoded, types, aggregation, only_first)
        labelled.warn_of_misfits(len(corpus.spans))
        examples = [
            Example(window.ids, labels)
            for _, window, labels in labelled.windows(tagger.subwords)
            if max(labels) != UNLABELLED
        ]
        return examples, labelled.misfits if aggregation else None


def _task(corpus: Corpus, types: tuple[str, ...]) -> Task:
    if corpus.texts is None:
        return Task(types, corpus.is_character_level(), lambda: corpus)
    return Task(types, False, lambda: corpus, raw_text=True, unspaced=is_unspaced(corpus.texts))
