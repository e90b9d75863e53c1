"""Embeds short texts with an encoder, pooled as its sentence-transformers files say."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
import transformers

from spanscore.analysis.label_shift import Embeddings
from spanscore.errors import InputError, listing, setting
from spanscore.formats.records.json_values import parse_json, read_json_object
from spanscore.formats.text import read_text
from spanscore.systems import pretrained
from spanscore.systems.settings import Loading

_BATCH_TEXTS = 64
_KNOWN_MODULES = {"Transformer", "Pooling", "Normalize"}
# From the vectors of one text's tokens to the text's. Older files have the longer names.
_POOLINGS: Mapping[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "mean": lambda tokens: tokens.mean(0),
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.amax(0),
    "lasttoken": lambda tokens: tokens[-1],
}
_OLDER_NAMES = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}


def embed(texts: Sequence[str], name: str, loading: Loading) -> Embeddings:
    pretrained.load_config(name, loading)
    pool = _POOLINGS[_pooling(name, loading)]
    tokenizer = pretrained.load_tokenizer(name, loading)
    model, missing = pretrained.load_weights(transformers.AutoModel, name, loading)
    if missing := [key for key in missing if not key.startswith("pooler.")]:
        raise pretrained.untrained(name, missing[0])
    pretrained.moved(model, pretrained.choose_device(loading.device))
    longest, vectors = pretrained.longest_input(model, tokenizer), []
    with pretrained.inference(model), pretrained.loading_errors(name, loading):
        for first in range(0, len(texts), _BATCH_TEXTS):
            batch = list(texts[first : first + _BATCH_TEXTS])
            inputs = tokenizer(
                batch, padding=True, truncation=True, max_length=longest, return_tensors="pt"
            ).to(model.device)
            rows = zip(model(**inputs)[0], inputs["attention_mask"].bool(), strict=True)
            vectors += [pool(tokens[mask]).float().cpu().numpy() for tokens, mask in rows]
    return Embeddings(texts, np.stack(vectors), name, pretrained.commit_of(name, loading))


def _pooling(name: str, loading: Loading) -> str:
    """The mean, as in sentence-transformers, unless the model's files say otherwise."""
    path = pretrained.find_file(name, "modules.json", loading)
    modules = parse_json(read_text(path), str(path)) if path else []
    folders = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
    modes = ["mean"]
    if path := pretrained.find_file(
        name, f"{folders.get('Pooling', '1_Pooling')}/config.json", loading
    ):
        config = read_json_object(path)
        flags = (key.removeprefix("pooling_mode_") for key, on in config.items() if on is True)
        modes = [_OLDER_NAMES.get(flag, flag) for flag in flags if flag != "include_prompt"]
        modes = [str(config["pooling_mode"])] if "pooling_mode" in config else modes
    others = sorted(folders.keys() - _KNOWN_MODULES)
    if others or len(modes) != 1 or modes[0] not in _POOLINGS:
        raise InputError(
            f"{name} embeds with {listing(others or modes)}, which spanscore does not run. In "
            f"Python, load it with sentence-transformers and pass that as {setting('model')}."
        )
    return modes[0]
