"""Loads a PEFT adapter, such as LoRA, onto the base model that it names."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import transformers

from spanscore.annotation.schemes import is_placeholder
from spanscore.errors import InputError, notices, require_extra, setting, warn
from spanscore.formats.records.json_values import read_json_object
from spanscore.systems import pretrained
from spanscore.systems.settings import Loading

_HEAD = re.compile(r"\.(classifier|score)\.weight$")


@dataclass(frozen=True)
class Adapter:
    name: str
    loading: Loading
    base: str
    base_loading: Loading

    @classmethod
    def find(cls, name: str, loading: Loading) -> Adapter | None:
        """None for a whole model, which transformers loads along with an adapter beside it."""
        if (path := pretrained.find_file(name, "adapter_config.json", loading)) is None:
            return None
        if any(pretrained.find_file(name, file, loading) for file in pretrained.WEIGHT_FILES):
            if not transformers.utils.is_peft_available():
                warn(f"{name} runs without the adapter beside it. To apply it: pip install peft")
            return None
        stored = read_json_object(path)
        if (task := stored.get("task_type")) not in (None, "TOKEN_CLS"):
            raise InputError(
                f"{name} is an adapter for {task}, and a token classifier's is for TOKEN_CLS."
                + f" To prompt it, pass {setting('llm', True)}." * (task == "CAUSAL_LM")
            )
        if not isinstance(base := stored.get("base_model_name_or_path"), str) or not base:
            raise InputError(f"{path} names no base model. Set its base_model_name_or_path.")
        require_extra("peft", f"The adapter {name}")
        return cls(name, loading, base, replace(loading, revision=stored.get("revision")))

    @cached_property
    def config(self) -> Any:
        """PEFT saves no label names. They are in a `config.json` beside it, or else the base's."""
        if self._has("config.json"):
            config = pretrained.load_config(self.name, self.loading)
        else:
            config = pretrained.load_config(self.base, self.base_loading)
        sizes = [len(weight) for key, weight in self._weights.items() if _HEAD.search(key)]
        if sizes and sizes[0] != config.num_labels:
            config.id2label = {index: f"LABEL_{index}" for index in range(sizes[0])}
            config.label2id = {label: index for index, label in config.id2label.items()}
        return config

    def check_names(self) -> None:
        """For when the user names no labels."""
        if all(map(is_placeholder, self.config.id2label.values())):
            raise InputError(
                f"The adapter {self.name} has {self.config.num_labels} classes, but only names "
                f"such as LABEL_0. Give {setting('labels')} a name for each id, or save the "
                "trained model's config beside it: model.config.save_pretrained(FOLDER)."
            )
        if not self._has("config.json"):
            notices.info(
                f"{self.name} has no config.json, so its labels are those of {self.base}. "
                f"If it was trained with others, give {setting('labels')}."
            )

    def load_tokenizer(self) -> Any:
        if self._has("tokenizer_config.json") or self._has("tokenizer.json"):
            return pretrained.load_tokenizer(self.name, self.loading)
        return pretrained.load_tokenizer(self.base, self.base_loading)

    def load_model(self) -> Any:
        import peft

        base, lacking = pretrained.load_weights(
            transformers.AutoModelForTokenClassification,
            self.base,
            self.base_loading,
            config=self.config,
            ignore_mismatched_sizes=True,
        )
        with pretrained.loading_errors(self.name, self.loading):
            model = peft.PeftModel.from_pretrained(
                base, self.name, revision=self.loading.revision, torch_device="cpu"
            )
        needed = [f"base_model.model.{key}" for key in lacking]
        needed += peft.get_peft_model_state_dict(model, save_embedding_layers=False)
        if missing := [key for key in needed if key not in self._weights]:
            raise InputError(
                f"Neither {self.name} nor its base model {self.base} has trained weights for "
                f"{missing[0].removeprefix('base_model.model.')}. Train the adapter with "
                "task_type='TOKEN_CLS', or with its head in modules_to_save."
            )
        model._adapter_commit = pretrained.commit_of(self.name, self.loading)
        return pretrained.moved(model, pretrained.choose_device(self.loading.device))

    @cached_property
    def _weights(self) -> Any:
        import peft

        with pretrained.loading_errors(self.name, self.loading):
            return peft.load_peft_weights(self.name, "cpu", revision=self.loading.revision)

    def _has(self, file: str) -> bool:
        return pretrained.find_file(self.name, file, self.loading) is not None
