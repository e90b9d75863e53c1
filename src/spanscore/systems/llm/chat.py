"""Greedy, batched generation with a local transformers model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import torch
import transformers

from spanscore.errors import InputError, quoted, setting
from spanscore.generated.replies import Reply
from spanscore.generated.thinking import left_open
from spanscore.systems import pretrained
from spanscore.systems.llm.prompting import LanguageModel, PromptedSentence
from spanscore.systems.settings import Loading, Prompting


class ChatModel(LanguageModel):
    def __init__(self, name: str, model: Any, tokenizer: Any, prompting: Prompting) -> None:
        super().__init__(name, prompting)
        self.model, self.tokenizer = model, tokenizer
        self.hardware = pretrained.hardware_of(model)
        self._batch_size = prompting.batch_size
        self._echoes_prompt = not model.config.is_encoder_decoder
        self._has_template = bool(getattr(tokenizer, "chat_template", None))
        can_think = self._has_template and "enable_thinking" in str(tokenizer.chat_template)
        self._switches = {"enable_thinking": False} if can_think and not prompting.thinking else {}
        self._context_size = getattr(
            model.config.get_text_config(), "max_position_embeddings", None
        )
        stops = model.generation_config.eos_token_id
        stops = [*(stops if isinstance(stops, list) else [stops]), tokenizer.eos_token_id]
        self._stops = sorted({stop for stop in stops if stop is not None})
        pad = tokenizer.pad_token_id
        self._pad: int = next(iter(self._stops), 0) if pad is None else pad

    def details(self) -> dict[str, Any]:
        limit = self.prompting.max_new_tokens or "4 x the sentence's subwords + 64"
        decoding = {"strategy": "greedy", "max_new_tokens": limit, **self._switches}
        return {**pretrained.describe(self.model), "decoding": decoding}

    def answer(self, questions: Sequence[PromptedSentence]) -> Iterator[tuple[int, Reply]]:
        texts = [self._in_template(question.prompt) for question in questions]
        prompts = [
            list(self.tokenizer(text, add_special_tokens=not self._has_template)["input_ids"])
            for text in texts
        ]
        limits = [
            self._limit(question.sentence, ids)
            for question, ids in zip(questions, prompts, strict=True)
        ]
        order = sorted(range(len(prompts)), key=lambda index: -len(prompts[index]))
        for first in range(0, len(order), self._batch_size):
            batch = order[first : first + self._batch_size]
            outputs = self._generate([prompts[i] for i in batch], max(limits[i] for i in batch))
            for index, output in zip(batch, outputs, strict=True):
                # Each answer is cut at its own limit, so that batching does not change it.
                output = output[: limits[index]]
                end = next((at for at, token in enumerate(output) if token in self._stops), None)
                text = self.tokenizer.decode(
                    output[:end],
                    clean_up_tokenization_spaces=False,
                    skip_special_tokens=not self._echoes_prompt,
                )
                # With the mark that the prompt opened, thoughts that were cut off show as such.
                reply = Reply(left_open(texts[index]) + text, truncated=end is None)
                usage = {
                    "prompt_tokens": len(prompts[index]),
                    "completion_tokens": len(output[:end]),
                }
                yield index, reply._replace(usage=usage)

    def _in_template(self, prompt: str) -> str:
        if not self._has_template:
            return prompt
        messages = [{"role": "user", "content": prompt}]
        return str(
            self.tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, **self._switches
            )
        )

    def _limit(self, text: str, prompt: list[int]) -> int:
        limit = self.prompting.max_new_tokens or 4 * len(self.tokenizer.tokenize(text)) + 64
        if self._context_size and len(prompt) >= self._context_size:
            raise InputError(
                f"The prompt for {quoted(text, 50)} has {len(prompt):,} tokens, and {self.name} "
                f"takes {self._context_size:,}. Lower {setting('shots')} or shorten the sentence."
            )
        used = len(prompt) if self._echoes_prompt else 1
        return int(min(limit, (self._context_size or 10**9) - used))

    def _generate(self, prompts: list[list[int]], limit: int) -> list[list[int]]:
        width = len(prompts[0])
        room = self._context_size if self._echoes_prompt else None
        if len(prompts) > 1 and room and width + limit > room:
            return [self._generate([row], min(limit, room - len(row)))[0] for row in prompts]

        def padded(row: list[int], blank: int) -> list[int]:
            padding = [blank] * (width - len(row))
            return padding + row if self._echoes_prompt else row + padding

        ids = [padded(row, self._pad) for row in prompts]
        mask = [padded([1] * len(row), 0) for row in prompts]
        device = pretrained.device_of(self.model)
        lower = f"{setting('batch_size')} from {self._batch_size}, or {setting('max_new_tokens')}"
        with pretrained.inference(self.model), pretrained.memory_errors(lower):
            outputs = self.model.generate(
                input_ids=torch.tensor(ids, device=device),
                attention_mask=torch.tensor(mask, device=device),
                max_new_tokens=limit,
                # A model's own defaults may sample, or penalise the copying that we ask for.
                do_sample=False,
                num_beams=1,
                repetition_penalty=1.0,
                no_repeat_ngram_size=0,
                min_length=0,
                forced_eos_token_id=None,
                eos_token_id=self._stops or None,
                pad_token_id=self._pad,
            )
        # A decoder of its own begins with one start token, and not with the prompt.
        return list(outputs[:, width if self._echoes_prompt else 1 :].tolist())


def load_chat_model(name: str, loading: Loading) -> Any:
    """A GPU gets the checkpoint's precision, since float32 would double its memory."""
    if pretrained.choose_device(loading.device).type != "cpu":
        loading = loading.unless_stated(dtype=pretrained.AS_SAVED)
    if pretrained.load_config(name, loading).is_encoder_decoder:
        return pretrained.load_trained(transformers.AutoModelForSeq2SeqLM, name, loading)
    return pretrained.load_trained(transformers.AutoModelForCausalLM, name, loading)
