"""Runs a token classifier's ONNX export with ONNX Runtime, on the CPU."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
import transformers

from spanscore.annotation.arrays import Array
from spanscore.corpora.download import sha256_of
from spanscore.errors import InputError, listing, require_extra, setting
from spanscore.systems import pretrained
from spanscore.systems.settings import Loading
from spanscore.systems.tagger.forward import Padding, Row, check_logits

_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
_INPUT_TYPES = {"tensor(int32)": np.int32, "tensor(bool)": np.bool_, "tensor(float)": np.float32}


def only_export(name: str, loading: Loading) -> str | None:
    """The ONNX file of a model that has no other weights."""
    files = _files(name, loading)
    if any(file in files for file in pretrained.WEIGHT_FILES):
        return None
    if len(exports := [file for file in files if file.endswith(".onnx")]) > 1:
        raise InputError(
            f"{name} has several ONNX files: {listing(exports)}. Choose one with {setting('onnx')}."
        )
    return exports[0] if exports else None


def _files(name: str, loading: Loading) -> list[str]:
    folder = Path(name)
    if not folder.is_dir():
        with suppress(Exception):  # offline, what the cache has is all there is
            return huggingface_hub.list_repo_files(name, revision=loading.revision)
        folder = (pretrained.find_file(name, "config.json", loading) or folder / "_").parent
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


class OnnxModel:
    """`base_model` has no weights. It only shows how the architecture counts positions."""

    def __init__(self, name: str, file: str, config: Any, loading: Loading) -> None:
        require_extra("onnx", "An ONNX model")
        import onnxruntime

        loading.refuse(["dtype"], "an ONNX file has its own precision")
        if str(loading.device) not in ("cpu", "auto"):
            loading.refuse(["device"], "ONNX models run on the CPU")
        path = pretrained.find_file(name, file, loading) or Path(file)
        if not path.is_file():
            exports = [found for found in _files(name, loading) if found.endswith(".onnx")]
            raise InputError(
                f"{name} has no file {file}. Give {setting('onnx')} one of its ONNX files: "
                f"{listing(exports) or 'it has none'}."
            )
        # Large exports keep their weights in a second file.
        beside = [
            pretrained.find_file(name, file + end, loading) or Path(f"{path}{end}")
            for end in ("_data", ".data")
        ]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        with pretrained.loading_errors(name, loading):
            self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            with torch.device("meta"):
                self.base_model = transformers.AutoModelForTokenClassification.from_config(
                    config, trust_remote_code=loading.trust_remote_code
                ).base_model
        self.config, self.inputs = config, {node.name: node for node in self.session.get_inputs()}
        if "input_ids" not in self.inputs or self.inputs.keys() - set(_INPUTS):
            raise InputError(
                f"{file} takes {listing(self.inputs)}. Export it with the inputs of a token "
                f"classifier: {listing(_INPUTS)}."
            )
        sizes = [size if isinstance(size, int) else None for size in self.inputs["input_ids"].shape]
        self.fixed_rows, self.fixed_length = (*sizes, None, None)[:2]
        if self.fixed_length and "attention_mask" not in self.inputs:
            raise InputError(f"{file} has a fixed length. Export it with an attention_mask.")
        checksums = "".join(sha256_of(part) for part in (path, *beside) if part.is_file())
        self.description = {
            "revision": pretrained.commit_of(name, loading),
            "weights": hashlib.sha256(checksums.encode()).hexdigest()[:16],
            "device": "cpu",
            "onnx": file,
        }


@dataclass(frozen=True)
class OnnxForward:
    """Each row runs alone: a quantised model scales a batch as one, so rows would interact."""

    name: str
    model: OnnxModel
    padding: Padding

    def describe(self) -> dict[str, Any]:
        return self.model.description

    def logits(self, rows: Sequence[Row]) -> Iterator[tuple[Row, Array]]:
        model = self.model
        outputs = [node.name for node in model.session.get_outputs()]
        wanted = ["logits" if "logits" in outputs else outputs[0]]
        for row in rows:
            given = self.padding([row] * (model.fixed_rows or 1), model.fixed_length)
            blank = np.zeros_like(given["input_ids"])
            inputs: dict[str, Array] = {
                name: given.get(name, blank).astype(_INPUT_TYPES.get(node.type, np.int64))
                for name, node in model.inputs.items()
            }
            try:
                (logits,) = model.session.run(wanted, inputs)
            except Exception as error:  # ONNX Runtime's errors share no other class
                raise InputError(
                    f"{self.name} failed on {len(row)} subwords: {str(error)[:300]} Export it "
                    "with dynamic axes, and use the tokenizer that it was trained with."
                ) from error
            check_logits(self.name, logits, (*blank.shape, model.config.num_labels))
            yield row, logits[0, : len(row)].astype(np.float32)
