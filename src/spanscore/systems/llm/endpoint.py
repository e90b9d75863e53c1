"""Generation through an OpenAI-compatible server."""

from __future__ import annotations

import os
import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from contextvars import copy_context
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import openai

from spanscore.errors import IncompleteRunError, InputError, setting
from spanscore.protocols.predictions import Raw
from spanscore.systems.llm.prompting import LanguageModel
from spanscore.systems.settings import Connection, Prompting
from spanscore.tagging.inputs import Sentences

_DEFAULT_MAX_TOKENS = 2048
_FIRST_DELAY, _LONGEST_DELAY, _LONGEST_RETRY_AFTER = 0.5, 30.0, 600.0
_FAILURES_TO_GIVE_UP = 16
_MISCONFIGURED = {
    401: "Put a valid key in ${variable}.",
    403: "Put a key with access to the model in ${variable}.",
    404: "Check the model's name, and that the URL ends as the server expects, usually in /v1.",
}


class EndpointModel(LanguageModel):
    def __init__(self, name: str, connection: Connection, prompting: Prompting) -> None:
        super().__init__(name, prompting)
        self.connection = connection
        parts = urlsplit(connection.endpoint or "")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError(
                f"{setting('endpoint')} must be a URL such as http://localhost:8000/v1."
            )
        self._public_url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self._key = os.environ.get(connection.api_key_env, "").strip()
        self._client = openai.OpenAI(
            base_url=connection.endpoint,
            api_key=self._key or "none",
            timeout=connection.timeout,
            max_retries=0,  # ours also cover malformed replies and long waits
        )
        self._decoding: dict[str, Any] = {
            "temperature": connection.temperature,
            "max_tokens": prompting.max_new_tokens or _DEFAULT_MAX_TOKENS,
        }
        self._limit_argument = "max_tokens"

    def details(self) -> dict[str, Any]:
        return {"endpoint": self._public_url, "decoding": self._decoding}

    def predict(self, sentences: Sentences) -> Iterator[tuple[int, Raw]]:
        stop, failures = threading.Event(), 0
        refusal: Exception | None = None
        pool = ThreadPoolExecutor(self.connection.concurrency)
        try:
            asked = {
                pool.submit(copy_context().run, self._ask, self.prompt(row), stop): i
                for i, row in enumerate(sentences)
            }
            # Even after giving up, wait for the requests under way: they are paid for.
            for future in as_completed(asked):
                try:
                    raw = future.result()
                except InputError as error:
                    refusal = refusal or error
                    continue
                failures = failures + 1 if "failure" in raw else 0
                if failures >= _FAILURES_TO_GIVE_UP and not stop.is_set():
                    stop.set()
                    refusal = IncompleteRunError(
                        f"{failures} requests in a row failed: {raw['failure']}."
                    )
                yield asked[future], raw
        finally:
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)
        if refusal:
            raise refusal

    def _ask(self, prompt: str, stop: threading.Event) -> Raw:
        failure, delay = "the run stopped first", 0.0
        for attempt in range(self.connection.retries + 1):
            if stop.wait(delay):
                break
            delay = min(_FIRST_DELAY * 2**attempt, _LONGEST_DELAY) * random.uniform(0.75, 1)
            try:
                return self._request(prompt)
            except openai.APIStatusError as error:
                status = error.status_code
                failure = f"{self._public_url} answered {status} ({self._redacted(error.message)})"
                advice = _MISCONFIGURED.get(status, "").format(variable=self.connection.api_key_env)
                # Servers that leave the field empty name the parameter in their message.
                refused = (error.param or error.message) if status == 400 else ""
                if "temperature" in refused:
                    advice = f"Some models take only {setting('temperature', 1)}."
                if advice:
                    stop.set()
                    raise InputError(f"{failure}. {advice}") from None
                if refused == "max_tokens" or "max_completion_tokens" in refused:
                    self._limit_argument, delay = "max_completion_tokens", 0
                elif status < 500 and status not in (408, 409, 429):
                    break
                delay = max(delay, _retry_after(error.response.headers))
                if delay > _LONGEST_RETRY_AFTER:
                    break
            except openai.APITimeoutError:
                failure = f"{self._public_url} did not answer in {self.connection.timeout:g} s"
            except openai.APIConnectionError:
                failure = f"the connection to {self._public_url} failed or was cut"
            except (openai.APIError, ValueError, AttributeError, LookupError, TypeError):
                failure = f"{self._public_url} sent a reply that is not a whole chat completion"
        return {"failure": failure}

    def _request(self, prompt: str) -> Raw:
        limit: dict[str, Any] = {self._limit_argument: self._decoding["max_tokens"]}
        reply = self._client.chat.completions.create(
            model=self.name,
            messages=[{"role": "user", "content": prompt}],
            temperature=self.connection.temperature,
            **limit,
        )
        choice = reply.choices[0]
        output = choice.message.content or ""
        if not isinstance(output, str) or str(choice.finish_reason) in ("error", "abort"):
            raise ValueError("the server did not finish the answer")
        usage = {
            name: getattr(reply.usage, name, 0) or 0
            for name in ("prompt_tokens", "completion_tokens")
        }
        return {"output": output, "truncated": choice.finish_reason == "length", "usage": usage}

    def _redacted(self, message: str) -> str:
        return " ".join((message.replace(self._key, "***") if self._key else message).split())[:200]


def _retry_after(headers: Any) -> float:
    with suppress(TypeError, ValueError):
        return float(headers.get("retry-after-ms")) / 1000
    with suppress(TypeError, ValueError):
        return float(headers.get("retry-after"))
    with suppress(TypeError, ValueError):
        return float(parsedate_to_datetime(headers.get("retry-after")).timestamp() - time.time())
    return 0.0
