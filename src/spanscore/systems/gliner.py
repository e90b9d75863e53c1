"""GLiNER, which tags whatever types it is given."""

from __future__ import annotations

import inspect
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import transformers

from spanscore.annotation.characters import Extent, in_characters
from spanscore.annotation.spans import Span
from spanscore.errors import InputError, counted, setting
from spanscore.formats.records.json_values import read_json_object
from spanscore.runs.predictions import Prediction
from spanscore.systems import pretrained
from spanscore.systems.functions import prediction_from_characters
from spanscore.systems.kinds import gliner_config
from spanscore.systems.predictor import Predictor, Setup, Task
from spanscore.systems.settings import Loading, SystemSettings
from spanscore.tagging.inputs import Sentences, text_of

_THRESHOLD = 0.5
# Windows are sorted by length among this many sentences, whose predictions are then saved.
_GROUP_SENTENCES = 256
_LEAST_ROOM = 8
# A config names these models. The config of each is loaded too, unless it stands under this key.
_PARTS = {
    "model_name": "encoder_config",
    "labels_encoder": "labels_encoder_config",
    "labels_decoder": "labels_decoder_config",
}


class WordWindow(NamedTuple):
    """It answers for the mentions whose middle lies between its last two fields, in words."""

    first: int
    stop: int
    answers_from: float
    answers_to: float


def windows(
    sizes: Sequence[int], most_subwords: int, most_words: int, widest: int
) -> list[WordWindow]:
    """`sizes` are the words' subwords. Overlaps hold the `widest` mention, if there is room."""
    before = list(accumulate(sizes, initial=0))
    found, first, answers_from = [], 0, 0.0
    while first < len(sizes):
        fitting = bisect_right(before, before[first] + most_subwords) - 1
        stop = max(first + 1, min(fitting, first + most_words))
        size = stop - first
        overlap = 0 if stop == len(sizes) else min(max(widest, size // 4), size // 2)
        found.append(WordWindow(first, stop, answers_from, answers_to := stop - overlap / 2))
        first, answers_from = stop - overlap, answers_to
    return found


def without_overlaps(spans: Iterable[Span]) -> list[Span]:
    """The surest first, as GLiNER decides within one window."""
    kept, taken = [], set[int]()
    for span in sorted(spans, key=lambda span: -(span.confidence or 0)):
        if taken.isdisjoint(words := range(span.start, span.end)):
            taken.update(words)
            kept.append(span)
    return sorted(kept)


class _SplitText(str):
    """A window for GLiNER's `inference`, which then reports places in words and not characters."""

    words: list[str]

    def numbered(self) -> list[tuple[str, int, int]]:
        return [(word, index, index + 1) for index, word in enumerate(self.words)]


class Gliner(Predictor):
    takes_names = lacks_gaps = True

    def __init__(self, model: Any, system: SystemSettings) -> None:
        loading, self._tagging = system.loading, system.tagging
        if isinstance(model, str):
            self.name, (self.model, self._commit) = model, _load(model, loading)
        else:
            self.name, self._commit = type(model).__name__, None
            self.model = pretrained.as_requested(model, loading)
        self.hardware = pretrained.hardware_of(self.model)
        self._batch_size = system.prompting.batch_size
        self._processor = self.model.data_processor
        self._tokenizer = self._processor.transformer_tokenizer
        self._takes_tokens = self._tagging.feed in ("words", "characters")

    def prepare(self, task: Task) -> Setup:
        if not task.names:
            raise InputError(f"{self.name} is told the data's types, and the data has none.")
        self._separator = task.separator
        self._types = {name: label for label, name in task.names.items()}
        threshold = _THRESHOLD if task.threshold is None else task.threshold
        if isinstance(threshold, tuple):  # scoring then cuts each type at its own
            threshold = min(_THRESHOLD, *dict(threshold).values())
        self._threshold = threshold
        longest = self._longest_input()
        self._room = longest - self._prompt_size()
        if self._room < _LEAST_ROOM:
            raise InputError(
                f"The names of {counted(len(self._types), 'type')} leave no room for text in "
                f"{longest:,} subwords. Shorten them with {setting('type_names')}."
            )
        details = {
            "revision": self._commit,
            **pretrained.describe_weights(self.model),
            "type_names": dict(task.names),
            "threshold": self._threshold,
            "feed": "words" if self._takes_tokens else "text",
            "max_length": longest,
        }
        return Setup(details, types=tuple(task.names))

    def predict(self, sentences: Sentences) -> Iterator[tuple[int, Prediction]]:
        for first in range(0, len(sentences), _GROUP_SENTENCES):
            group = sentences[first : first + _GROUP_SENTENCES]
            split = list(map(self._split, group))
            found = self._tag([words for words, _ in split])
            for index, (tokens, (_, extents), spans) in enumerate(
                zip(group, split, found, strict=True), first
            ):
                moved = [in_characters(span, extents) for span in spans]
                yield index, prediction_from_characters(tokens, self._separator, moved)

    def _split(self, tokens: list[str]) -> tuple[list[str], list[Extent]]:
        text, extents = text_of(tokens, self._separator)
        if self._takes_tokens:
            words = [(text[start:end], start, end) for start, end in extents]
        else:
            words = list(self._processor.words_splitter(text))
        words = [word for word in words if word[0].strip()]
        return [word for word, _, _ in words], [(start, end) for _, start, end in words]

    def _tag(self, rows: list[list[str]]) -> list[list[Span]]:
        """Each row's mentions, counted in words."""
        cut = [(row, window) for row, words in enumerate(rows) for window in self._windows(words)]
        cut.sort(key=lambda pair: pair[1].first - pair[1].stop)
        found: list[list[Span]] = [[] for _ in rows]
        answers = self._infer([rows[row][window.first : window.stop] for row, window in cut])
        for (row, window), entities in zip(cut, answers, strict=True):
            for entity in entities:
                start, end = window.first + entity["start"], window.first + entity["end"]
                if window.answers_from <= (start + end) / 2 < window.answers_to:
                    label = self._types.get(entity["label"], entity["label"])
                    found[row].append(Span(start, end, label, float(entity["score"])))
        return list(map(without_overlaps, found))

    def _infer(self, rows: list[list[str]]) -> list[list[dict[str, Any]]]:
        texts = [_SplitText(" ".join(words)) for words in rows]
        for text, words in zip(texts, rows, strict=True):
            text.words = words
        splitter, self._processor.words_splitter = (
            self._processor.words_splitter,
            _SplitText.numbered,
        )
        arguments = {"threshold": self._threshold, "batch_size": self._batch_size}
        if "return_relations" in inspect.signature(self.model.inference).parameters:
            arguments["return_relations"] = False
        lower = f"{setting('batch_size')} from {self._batch_size}"
        try:
            with pretrained.inference(self.model), pretrained.memory_errors(lower):
                return list(self.model.inference(texts, list(self._types), **arguments))
        finally:
            self._processor.words_splitter = splitter

    def _windows(self, words: list[str]) -> list[WordWindow]:
        """GLiNER itself drops the words beyond either of its two limits."""
        sizes = [0] * len(words)
        if words:
            flags = {"is_split_into_words": True, "add_special_tokens": False, "verbose": False}
            for word in self._tokenizer(words, **flags).word_ids():
                sizes[word] += 1
        return windows(sizes, self._room, self.model.config.max_len, self.model.config.max_width)

    def _prompt_size(self) -> int:
        if getattr(self.model.config, "labels_encoder", None):  # the names go to another encoder
            return int(self._tokenizer.num_special_tokens_to_add())
        (prompt,), _ = self._processor.prepare_inputs([[]], list(self._types))
        return len(self._tokenizer(prompt, is_split_into_words=True, verbose=False)["input_ids"])

    def _longest_input(self) -> int:
        encoder = self.model.config.encoder_config
        # DeBERTa's positions are relative. RoBERTa's begin at 2.
        has_positions = getattr(encoder, "position_biased_input", True)
        positions = getattr(encoder, "max_position_embeddings", None) if has_positions else None
        is_shifted = "roberta" in getattr(encoder, "model_type", "")
        limits = (
            positions and positions - 2 * is_shifted,
            min(self._tokenizer.model_max_length, 10**6),
            self._tagging.max_length,
        )
        return int(min(filter(None, limits)))


def _load(name: str, loading: Loading) -> tuple[Any, str | None]:
    """The model, and its commit if it is from the Hub."""
    config = gliner_config(name, loading)
    assert config is not None
    commit = None if config.parent == Path(name) else config.parent.name
    with pretrained.loading_errors(name, loading):
        if not loading.trust_remote_code and _needs_code(read_json_object(config)):
            raise pretrained.untrusted_code(name)
        model = _with_all_weights(name, commit)
    device, dtype = pretrained.choose_device(loading.device), pretrained.torch_dtype(loading.dtype)
    return pretrained.moved(model, device, dtype), commit


def _needs_code(config: Mapping[str, Any]) -> bool:
    """The package builds each part with `trust_remote_code=True`, without asking."""
    if _names_code(config):
        return True
    # A streaming model builds the one under `model_name` as a decoder, whatever else is stored.
    is_streaming = "streaming" in str(config.get("model_type"))
    parts = _PARTS | ({"model_name": "decoder_config"} if is_streaming else {})
    return any(
        _names_code(transformers.PretrainedConfig.get_config_dict(config[name])[0])
        for name, stored in parts.items()
        if config.get(name) and not config.get(stored)
    )


def _names_code(config: Mapping[str, Any]) -> bool:
    """Classes of its own, or an attention kernel from the Hub, at any depth."""
    kernels = (config.get(key) for key in ("attn_implementation", "_attn_implementation"))
    if config.get("auto_map") or any("/" in str(kernel) for kernel in kernels):
        return True
    return any(_names_code(part) for part in config.values() if isinstance(part, dict))


def _with_all_weights(name: str, commit: str | None) -> Any:
    """Unless it is strict, the package leaves missing weights random. Spare ones do no harm."""
    import gliner

    try:
        return gliner.GLiNER.from_pretrained(name, revision=commit, strict=True)
    except RuntimeError as error:
        if missing := re.search(r'Missing key.*?"(.*?)"', str(error)):
            raise pretrained.untrained(name, missing[1]) from None
        if "Unexpected key" not in str(error):
            raise
    return gliner.GLiNER.from_pretrained(name, revision=commit)
