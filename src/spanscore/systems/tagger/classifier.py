"""Runs a token-classification model over sentences."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from spanscore.annotation.arrays import Array
from spanscore.errors import InputError, setting
from spanscore.protocols.predictions import Raw
from spanscore.scoring.options import Options
from spanscore.systems import pretrained
from spanscore.systems.predictor import Predictor, Setup, Task
from spanscore.systems.pretrained import CONFIG_KEY
from spanscore.systems.settings import Loading, Tagging
from spanscore.systems.tagger.crf import CRF_FILE, Crf
from spanscore.systems.tagger.fast_linear import fast_linear
from spanscore.tagging.inputs import Sentences
from spanscore.tagging.label_set import LabelSet
from spanscore.tagging.subwords import Subwords, Window

# On a CPU, small batches stay in cache and waste little on padding. A GPU wants large ones.
_CPU_BATCH_TOKENS = 512
_GPU_BATCH_TOKENS = 16_384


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
        self._asked_feed = tagging.feed
        self._character_feed = "characters" if trained.get("feed") == "characters" else "text"
        self.feed = self._asked_feed or "words"
        self._batch_tokens = tagging.batch_tokens

    @classmethod
    def load(
        cls, name: str, loading: Loading, tagging: Tagging, options: Options, tokenizer: Any = None
    ) -> Tagger:
        config = pretrained.load_config(name, loading)
        if any("CausalLM" in architecture for architecture in config.architectures or ()):
            raise InputError(f"{name} generates text. To prompt it, pass {setting('llm', True)}.")
        _label_set(name, config, options)  # refuse before the weights are downloaded
        tokenizer = tokenizer or pretrained.load_tokenizer(name, loading)
        model = pretrained.load_trained(transformers.AutoModelForTokenClassification, name, loading)
        return cls(name, model, tokenizer, tagging, options, load_crf(config, name, loading))

    def prepare(self, task: Task) -> Setup:
        self.feed = self._asked_feed or (self._character_feed if task.per_character else "words")
        if self.feed == "text" and not task.per_character:
            raise InputError(f"{setting('feed', 'text')} is for data with a token per character.")
        details = {
            **pretrained.describe(self.model),
            "labels": self.labels.tags,
            "feed": self.feed,
            "max_length": self.max_length,
            "crf": self.crf is not None,
        }
        return Setup(details, self.labels.types, self.labels.scheme)

    def predict(self, sentences: Sentences) -> Iterator[tuple[int, Raw]]:
        encoded = self.subwords.encode(sentences, self.feed)
        steps = self.labels.allowed_steps() if self.crf else None
        # Equal inputs, such as datelines, go through the model once.
        askers: dict[tuple[int, ...], list[tuple[int, Window]]] = defaultdict(list)
        for index, sentence in enumerate(encoded):
            if not sentence.heads:
                yield index, {"tags": ["O"] * sentence.size}
            for window in self.subwords.windows(sentence):
                askers[window.ids].append((index, window))
        answered = [0] * len(encoded)
        parts: dict[int, dict[int, Array]] = defaultdict(dict)
        for ids, logits in self._logits(list(askers)):
            for index, window in askers[ids]:
                parts[index][window.first_unit] = logits[window.heads]
                answered[index] += len(window.heads)
                if answered[index] == len(encoded[index].heads):
                    scores = np.concatenate([part for _, part in sorted(parts.pop(index).items())])
                    labels = (
                        self.crf.decode(scores, *steps)
                        if self.crf and steps
                        else scores.argmax(-1).tolist()
                    )
                    yield index, {"tags": self.labels.spread(encoded[index], labels)}

    def inputs(self, rows: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
        """A batch, padded on the right."""
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self.subwords.pad_id)
        ids[mask] = np.concatenate(rows)
        inputs = {"input_ids": ids, "attention_mask": mask.astype(int)}
        if any(suffix := self.subwords.suffix_types):  # XLNet marks its closing token
            inputs["token_type_ids"] = np.zeros_like(ids)
            for row, length in enumerate(lengths):
                inputs["token_type_ids"][row, length - len(suffix) : length] = suffix
        return {name: torch.from_numpy(values).long() for name, values in inputs.items()}

    def _logits(self, rows: list[tuple[int, ...]]) -> Iterator[tuple[tuple[int, ...], Array]]:
        device = self.model.device
        default = _CPU_BATCH_TOKENS if device.type == "cpu" else _GPU_BATCH_TOKENS
        budget, faster = self._batch_tokens or default, fast_linear(self.model)
        rows.sort(key=len, reverse=True)  # a batch that is too large for memory fails at once
        done = 0
        while done < len(rows):
            batch = rows[done : done + max(budget // len(rows[done]), 1)]
            done += len(batch)
            inputs = {name: values.to(device) for name, values in self.inputs(batch).items()}
            try:
                with pretrained.inference(self.model), faster:
                    logits = self.model(**inputs)[0].float().cpu().numpy()
            except torch.cuda.OutOfMemoryError:
                raise InputError(
                    f"Out of GPU memory. Lower {setting('batch_tokens')} from {budget}."
                ) from None
            if logits.ndim != 3 or logits.shape[-1] != len(self.labels.tags):
                raise InputError(
                    f"{self.name} does not give a label per token. Use a token classifier."
                )
            if not np.isfinite(logits).all():
                raise InputError(
                    f"{self.name} gave scores that are not finite. If it overflows in half "
                    f"precision, pass {setting('dtype', 'float32')}."
                )
            yield from zip(batch, logits, strict=True)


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
