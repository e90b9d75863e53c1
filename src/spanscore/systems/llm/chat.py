"""Greedy, batched generation with a local transformers model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch
import transformers

from spanscore.errors import InputError, quoted, setting
from spanscore.protocols.predictions import Raw
from spanscore.systems import pretrained
from spanscore.systems.llm.prompting import LanguageModel
from spanscore.systems.settings import Loading, Prompting
from spanscore.tagging.inputs import Sentences


class ChatModel(LanguageModel):
    def __init__(self, name: str, model: Any, tokenizer: Any, prompting: Prompting) -> None:
        super().__init__(name, prompting)
        self.model, self.tokenizer = model, tokenizer
        self._batch_size = prompting.batch_size
        self._context_size = getattr(
            model.config.get_text_config(), "max_position_embeddings", None
        )
        stops = model.generation_config.eos_token_id
        stops = [*(stops if isinstance(stops, list) else [stops]), tokenizer.eos_token_id]
        self._stops = sorted({stop for stop in stops if stop is not None})
        self._pad: int = tokenizer.pad_token_id or next(iter(self._stops), 0)

    def details(self) -> dict[str, Any]:
        limit = self.prompting.max_new_tokens or "4 x the sentence's subwords + 64"
        decoding = {"strategy": "greedy", "max_new_tokens": limit}
        return {**pretrained.describe(self.model), "decoding": decoding}

    def predict(self, sentences: Sentences) -> Iterator[tuple[int, Raw]]:
        prompts = [self._encode(self.prompt(tokens)) for tokens in sentences]
        limits = list(map(self._limit, sentences, prompts))
        order = sorted(range(len(prompts)), key=lambda index: -len(prompts[index]))
        for first in range(0, len(order), self._batch_size):
            batch = order[first : first + self._batch_size]
            outputs = self._generate([prompts[i] for i in batch], max(limits[i] for i in batch))
            for index, output in zip(batch, outputs, strict=True):
                # Each answer is cut at its own limit, so that batching does not change it.
                output = output[: limits[index]]
                end = next((at for at, token in enumerate(output) if token in self._stops), None)
                yield (
                    index,
                    {
                        "output": self.tokenizer.decode(
                            output[:end], clean_up_tokenization_spaces=False
                        ),
                        "truncated": end is None,
                        "usage": {
                            "prompt_tokens": len(prompts[index]),
                            "completion_tokens": len(output[:end]),
                        },
                    },
                )

    def _encode(self, prompt: str) -> list[int]:
        if not getattr(self.tokenizer, "chat_template", None):
            return list(self.tokenizer(prompt)["input_ids"])
        messages = [{"role": "user", "content": prompt}]
        text = self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True
        )
        return list(self.tokenizer(text, add_special_tokens=False)["input_ids"])

    def _limit(self, tokens: list[str], prompt: list[int]) -> int:
        text = self._separator.join(tokens)
        limit = self.prompting.max_new_tokens or 4 * len(self.tokenizer.tokenize(text)) + 64
        if self._context_size and len(prompt) >= self._context_size:
            raise InputError(
                f"The prompt for {quoted(text, 50)} has {len(prompt):,} tokens, and {self.name} "
                f"takes {self._context_size:,}. Lower {setting('shots')} or shorten the sentence."
            )
        return int(min(limit, (self._context_size or 10**9) - len(prompt)))

    def _generate(self, prompts: list[list[int]], limit: int) -> list[list[int]]:
        width = len(prompts[0])
        if len(prompts) > 1 and self._context_size and width + limit > self._context_size:
            room = self._context_size
            return [self._generate([row], min(limit, room - len(row)))[0] for row in prompts]
        ids = [[self._pad] * (width - len(row)) + row for row in prompts]
        mask = [[0] * (width - len(row)) + [1] * len(row) for row in prompts]
        with pretrained.inference(self.model):
            outputs = self.model.generate(
                input_ids=torch.tensor(ids, device=self.model.device),
                attention_mask=torch.tensor(mask, device=self.model.device),
                max_new_tokens=limit,
                # A model's own defaults may sample, or penalise the copying that we ask for.
                do_sample=False,
                num_beams=1,
                repetition_penalty=1.0,
                no_repeat_ngram_size=0,
                eos_token_id=self._stops or None,
                pad_token_id=self._pad,
            )
        return list(outputs[:, width:].tolist())


def load_chat_model(name: str, loading: Loading) -> Any:
    pretrained.load_config(name, loading)
    return pretrained.load_trained(transformers.AutoModelForCausalLM, name, loading)
