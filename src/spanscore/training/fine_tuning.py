"""Fine-tunes an encoder with transformers' `Trainer`, selecting the epoch by the dev score."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from typing import Any

import torch
import transformers

from spanscore.annotation.aliases import match_types
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.encoding import encode, iob2_labels
from spanscore.errors import InputError, notices, setting
from spanscore.protocols.predictions import RawReader
from spanscore.protocols.protocol import Protocol
from spanscore.runner.progress import Advance, progress_bar
from spanscore.runner.settings import RunSettings
from spanscore.scoring.options import Options
from spanscore.systems import pretrained
from spanscore.systems.predictor import Task
from spanscore.systems.processes import Processes
from spanscore.systems.tagger.classifier import Tagger
from spanscore.systems.tagger.crf import Crf
from spanscore.tables import percent
from spanscore.tagging.inputs import sentences_of
from spanscore.training.data import TrainingData
from spanscore.training.recipes import Recipe

_UNLABELLED = -100

Example = dict[str, Sequence[int]]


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

        network = _Network(tagger.model, tagger.crf)
        if data.pretraining:
            self._train(
                network,
                tagger,
                _examples(tagger, data.pretraining, types),
                self.recipe.source_epochs,
                None,
            )
        selection = _Selection(
            network,
            partial(self._dev_score, tagger, validation),
            self.recipe,
            self.processes.is_main,
        )
        self._train(
            network, tagger, _examples(tagger, data.train, types), self.recipe.epochs, selection
        )
        network.load_state_dict(selection.best_weights)
        tagger.model.config._commit_hash = None
        return tagger, {
            "base_model": {"name": self.model, "revision": base},
            "recipe": self.recipe.to_record(),
            "seed": self.seed,
            "processes": self.processes.count,
            "train_sentences": len(data.train),
            "selected_on": data.selection,
            "best_epoch": selection.best_epoch,
            "dev_scores": selection.scores,
        }

    def _new_tagger(self, labels: list[str]) -> Tagger:
        loading = self.settings.system.loading.without("dtype")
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

    def _train(
        self,
        network: _Network,
        tagger: Tagger,
        examples: list[Example],
        epochs: int,
        selection: _Selection | None,
    ) -> None:
        recipe, loading = self.recipe, self.settings.system.loading
        device, dtype = pretrained.choose_device(loading.device), loading.dtype or "float32"
        if recipe.batch_size % self.processes.count:
            raise InputError(
                f"A batch of {recipe.batch_size} does not divide among "
                f"{self.processes.count} processes. Change {setting('batch_size')}."
            )
        if device.index and self.processes.count == 1:
            raise InputError(
                "Trainer uses the first visible GPU. Choose one with CUDA_VISIBLE_DEVICES."
            )
        if dtype == "float16" and device.type == "cpu":
            raise InputError("Training in float16 needs a GPU. Use bfloat16 or float32.")
        steps = ceil(len(examples) / recipe.batch_size) * epochs
        shown = self.settings.progress and self.processes.is_main
        with (
            tempfile.TemporaryDirectory() as scratch,
            progress_bar("training", steps, shown=shown) as advance,
        ):
            arguments = transformers.TrainingArguments(
                output_dir=scratch,
                num_train_epochs=epochs,
                learning_rate=recipe.learning_rate,
                # The recipe's batch is the whole batch, however many processes share it.
                per_device_train_batch_size=recipe.batch_size // self.processes.count,
                weight_decay=recipe.weight_decay,
                lr_scheduler_type="linear"
                if recipe.schedule == "linear"
                else "constant_with_warmup",
                warmup_steps=round(steps * recipe.warmup),
                max_grad_norm=recipe.clip_norm,
                seed=self.seed,
                fp16=dtype == "float16",
                bf16=dtype == "bfloat16",
                use_cpu=device.type == "cpu",
                save_strategy="no",
                logging_strategy="no",
                report_to=[],
                disable_tqdm=True,
                remove_unused_columns=False,
                dataloader_pin_memory=device.type == "cuda",
                ddp_find_unused_parameters=True,
            )
            arguments._n_gpu = min(arguments.n_gpu, 1)  # DataParallel would multiply the batch
            trainer = transformers.Trainer(
                model=network,
                args=arguments,
                train_dataset=examples,
                data_collator=partial(_collate, tagger),
                callbacks=[_Steps(advance), *([selection] if selection else [])],
            )
            trainer.remove_callback(transformers.PrinterCallback)
            trainer.train()

    def _dev_score(self, tagger: Tagger, validation: Corpus) -> float:
        given = self.settings.scoring.options.without("labels", "scheme", "suffix")
        aliases = match_types(tagger.labels.types, validation.spans.types)
        given = given.renaming({**aliases, **given.own_renames})
        raws = dict(self.processes.predict(tagger, sentences_of(validation)))
        chunk = validation, [raws[index] for index in range(len(validation))]
        reader = RawReader(self.protocol, self.protocol.options(given), None)
        return reader.evaluate([chunk], keep_text=False).scores.main.value


class _Network(torch.nn.Module):
    """The classifier with its loss, which is the mean over labelled positions."""

    def __init__(self, classifier: torch.nn.Module, crf: Crf | None) -> None:
        super().__init__()
        self.classifier, self.crf = classifier, crf

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        labels: torch.Tensor,
        token_type_ids: torch.Tensor | None = None,
    ) -> dict[str, torch.Tensor]:
        types = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        logits = self.classifier(input_ids=input_ids, attention_mask=attention_mask, **types)[0]
        if self.crf is None:
            return {
                "loss": torch.nn.functional.cross_entropy(
                    logits.flatten(0, 1).float(), labels.flatten()
                )
            }
        return {"loss": self.crf(logits, labels).sum() / (labels >= 0).sum()}


class _Selection(transformers.TrainerCallback):
    """Keeps the best weights in memory, so that no checkpoint is written, and stops early."""

    def __init__(
        self, network: _Network, score: Callable[[], float], recipe: Recipe, reports: bool
    ) -> None:
        self._network, self._score, self._patience, self._reports = (
            network,
            score,
            recipe.patience,
            reports,
        )
        self.scores: list[float] = []
        self.best_epoch = 0
        self.best_weights: dict[str, torch.Tensor] = {}

    def on_epoch_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        score = self._score()
        if score > max(self.scores, default=-1):
            self.best_epoch = len(self.scores) + 1
            self.best_weights = {
                n: w.detach().to("cpu", copy=True) for n, w in self._network.state_dict().items()
            }
        self.scores.append(score)
        if self._reports:
            notices.info(
                f"epoch {len(self.scores)}: dev F1 {percent(score)}, best at {self.best_epoch}",
                extra={"repeats": True},
            )
        if self._patience and len(self.scores) - self.best_epoch >= self._patience:
            control.should_training_stop = True


class _Steps(transformers.TrainerCallback):
    def __init__(self, advance: Advance) -> None:
        self._advance = advance

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._advance(1)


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
            labels = [_UNLABELLED] * len(window.ids)
            for unit, head in enumerate(window.heads, window.first_unit):
                labels[head] = int(tag_ids[start + encoded.ranges[unit][0]])
            examples.append({"input_ids": window.ids, "labels": labels})
    return examples


def _collate(tagger: Tagger, batch: list[Example]) -> dict[str, torch.Tensor]:
    rows = [torch.tensor(example["labels"]) for example in batch]
    labels = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=_UNLABELLED)
    return {**tagger.inputs([example["input_ids"] for example in batch]), "labels": labels}
