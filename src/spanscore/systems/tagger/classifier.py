"""Runs a token-classification model over sentences."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import transformers

from spanscore.annotation.arrays import Array
from spanscore.errors import InputError, setting, warn
from spanscore.runs.predictions import Prediction
from spanscore.scoring.options import Options
from spanscore.systems import pretrained
from spanscore.systems.predictor import Predictor, Setup, Task
from spanscore.systems.pretrained import CONFIG_KEY
from spanscore.systems.settings import Loading, Tagging
from spanscore.systems.tagger.adapter import Adapter
from spanscore.systems.tagger.crf import CRF_FILE, Crf
from spanscore.systems.tagger.forward import Padding, TorchForward
from spanscore.systems.tagger.onnx_model import OnnxForward, OnnxModel, only_export
from spanscore.tagging.decoder import Decoder
from spanscore.tagging.feeding import Feeding
from spanscore.tagging.inputs import Sentences
from spanscore.tagging.label_set import LabelSet
from spanscore.tagging.subwords import Encoded, Subwords, Window


class Tagger(Predictor):
    def __init__(
        self,
        name: str,
        model: Any,
        tokenizer: Any,
        tagging: Tagging,
        options: Options,
        crf: Crf | None = None,
    ) -> None:
        self.name, self.model, self.crf = name, model, crf
        self.labels = _label_set(name, model.config, options)
        trained = getattr(model.config, CONFIG_KEY, None) or {}
        longest = pretrained.longest_input(model, tokenizer)
        self.max_length = wanted = tagging.max_length or trained.get("max_length", longest)
        if self.max_length > longest:
            raise InputError(f"{setting('max_length')} is {wanted}, but {name} takes {longest}.")
        self.subwords = Subwords(tokenizer, self.max_length)
        self._tagging, self.feeding = tagging, Feeding(tagging.feed or "words")
        self._as_text: Feeding | None = None
        self.pipeline_aggregation: str | None = None  # of the pipeline that the model came in
        padding = Padding(self.subwords.pad_id, self.subwords.suffix_types)
        self.forward: TorchForward | OnnxForward
        if isinstance(model, OnnxModel):
            self.forward = OnnxForward(name, model, padding)
        else:
            tagging.refuse(["onnx"], "it names a file of a trained model that is given by name")
            self.forward = TorchForward(name, model, padding, tagging.batch_tokens)

    @classmethod
    def load(
        cls, name: str, loading: Loading, tagging: Tagging, options: Options, tokenizer: Any = None
    ) -> Tagger:
        model, tokenizer = _load_classifier(name, loading, tagging, options, tokenizer)
        return cls(name, model, tokenizer, tagging, options, load_crf(model.config, name, loading))

    def prepare(self, task: Task) -> Setup:
        self.adapt(task)
        self._warn_of_pipeline()
        is_onnx = isinstance(self.model, OnnxModel)
        self.hardware = pretrained.cpu_threads() if is_onnx else pretrained.hardware_of(self.model)
        is_wanted = task.all_aggregations and not self.crf and self.subwords.gives_offsets
        self._as_text = self.feeding.as_text(task.per_character) if is_wanted else None
        details = {
            **self.forward.describe(),
            "labels": self.labels.tags,
            **self.feeding.to_record(),
            "max_length": self.max_length,
            "crf": self.crf is not None,
        }
        return Setup(details, self.labels.types, self.labels.scheme)

    def adapt(self, task: Task) -> None:
        """Choose the feed and the aggregation for this kind of data."""
        trained = getattr(self.model.config, CONFIG_KEY, None) or {}
        wishes = self._tagging.feed, self._tagging.aggregation, trained
        if task.raw_text:
            self.feeding = Feeding.for_text(*wishes, self.subwords, task.unspaced)
        else:
            self.feeding = Feeding.for_tokens(*wishes, task.per_character)

    def predict(self, sentences: Sentences) -> Iterator[tuple[int, Prediction]]:
        encoded = self.feeding.encode(self.subwords, sentences)
        decoder = Decoder(self.labels, self.feeding.aggregation or "first", self.crf)
        if self._as_text is None:
            for n, logits in self._scores(encoded):
                yield n, decoder.prediction(encoded[n], logits)
            return
        # The tokens as a text mostly have the same subwords, and then take no further pass.
        encoded += self._as_text.encode(self.subwords, sentences)
        beside = Decoder(self.labels, self._as_text.aggregation or "first")
        waiting: dict[int, Array] = {}
        for n, logits in self._scores(encoded):
            waiting[n] = logits
            index = n % len(sentences)
            if index in waiting and (twin := index + len(sentences)) in waiting:
                others = beside.others(encoded[twin], waiting.pop(twin))
                prediction = decoder.prediction(encoded[index], waiting.pop(index))
                yield index, prediction._replace(others=others)

    def _scores(self, encoded: Sequence[Encoded]) -> Iterator[tuple[int, Array]]:
        """Each sentence's position with the logits of its units, as soon as all are known."""
        # Equal inputs, such as datelines, go through the model once.
        askers: dict[tuple[int, ...], list[tuple[int, Window]]] = defaultdict(list)
        for index, sentence in enumerate(encoded):
            if not sentence.heads:
                yield index, np.zeros((0, len(self.labels.tags)))
            for window in self.subwords.windows(sentence):
                askers[window.ids].append((index, window))
        answered = [0] * len(encoded)
        parts: dict[int, dict[int, Array]] = defaultdict(dict)
        for ids, logits in self.forward.logits(list(askers)):
            for index, window in askers[ids]:
                parts[index][window.first_unit] = logits[window.heads]
                answered[index] += len(window.heads)
                if answered[index] == len(encoded[index].heads):
                    scores = np.concatenate([part for _, part in sorted(parts.pop(index).items())])
                    yield index, scores

    def _warn_of_pipeline(self) -> None:
        piped = self.pipeline_aggregation
        used = self.feeding.aggregation or ("simple" if self.feeding.feed == "text" else "first")
        if piped in (None, used) or self._tagging.aggregation:
            return
        warn(
            f"This pipeline aggregates by {piped!r}, but its model is scored with {used!r}, so its "
            f"own output may score differently. To score the pipeline as it is set, pass "
            f"{setting('aggregation', piped)}."
        )


def load_crf(config: Any, name: str, loading: Loading) -> Crf | None:
    if not (getattr(config, CONFIG_KEY, None) or {}).get("crf"):
        return None
    with pretrained.loading_errors(name, loading):
        path = transformers.utils.cached_file(name, CRF_FILE, revision=loading.revision)
        return Crf.load(path or Path(name, CRF_FILE))


def _label_set(name: str, config: Any, options: Options) -> LabelSet:
    labels = dict(options.labels or ()) or {int(key): v for key, v in config.id2label.items()}
    if sorted(labels) != list(range(config.num_labels)):
        raise InputError(
            f"{name} has {config.num_labels} classes, but {len(labels)} labels are named. "
            f"Give {setting('labels')} one name for each id from 0."
        )
    return LabelSet(name, [labels[key] for key in sorted(labels)], options.scheme, options.suffix)


def _load_classifier(
    name: str, loading: Loading, tagging: Tagging, options: Options, tokenizer: Any
) -> tuple[Any, Any]:
    """The model as it is shipped, and its tokenizer. Its labels are checked before it loads."""
    export = None if tagging.onnx is None else Path(tagging.onnx).as_posix()
    if name.endswith(".onnx") and Path(name).is_file():
        raise InputError(
            f"Give the model's folder, {Path(name).parent}, and {setting('onnx', Path(name).name)}."
        )
    if export is None and (adapter := Adapter.find(name, loading)):
        if not options.labels:
            adapter.check_names()
        _label_set(name, adapter.config, options)
        return adapter.load_model(), tokenizer or adapter.load_tokenizer()
    config = pretrained.load_config(name, loading)
    if any("CausalLM" in architecture for architecture in config.architectures or ()):
        raise InputError(f"{name} generates text. To prompt it, pass {setting('llm', True)}.")
    _label_set(name, config, options)
    tokenizer = tokenizer or pretrained.load_tokenizer(name, loading)
    if export is None:
        try:
            auto_class = transformers.AutoModelForTokenClassification
            return pretrained.load_trained(auto_class, name, loading), tokenizer
        except InputError:
            if (export := only_export(name, loading)) is None:
                raise
    return OnnxModel(name, export, config, loading), tokenizer
