"""Generation through an OpenAI-compatible server."""

from __future__ import annotations

import asyncio
import json
import os
import random
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import openai

from spanscore.errors import IncompleteRunError, InputError, counted, setting, warn
from spanscore.generated.replies import Reply, read_reply, refusal_of, token_counts
from spanscore.runs.predictions import Failure
from spanscore.systems.llm.background import in_background
from spanscore.systems.llm.prompting import LanguageModel, PromptedSentence
from spanscore.systems.settings import Connection, Prompting

_DEFAULT_MAX_TOKENS = 2048
_FIRST_DELAY, _LONGEST_DELAY, _LONGEST_RETRY_AFTER = 0.5, 30.0, 600.0
_FAILURES_TO_GIVE_UP = 16
_LIMIT, _NEWER_LIMIT = "max_tokens", "max_completion_tokens"
_LIMITS_NAME = "the name max_tokens"  # as opposed to its value
_MISCONFIGURED = {
    401: "Put a valid key in ${variable}.",
    403: "Put a key with access to the model in ${variable}.",
    404: "Check the model's name, and that the URL ends as the server expects, usually in /v1.",
}
# How servers say that a prompt does not fit: in the error's code, type, parameter or message.
_TOO_LONG = re.compile(
    r"context.(length|size|window)"  # OpenAI, vLLM, llama.cpp and Ollama
    r"|\binput_(tokens|text)\b|max_tokens\W+or\W+max_completion_tokens\W+is too large"  # vLLM
    r"|`inputs` (tokens|must have less)"  # TGI
)
_ABOUT_THE_LIMIT = re.compile(
    r"max_(new_|completion_)?tokens|output tokens|(in|for) the completion"
)


class _TooLong(NamedTuple):
    """The server's reason, and what a run stores of it."""

    reason: str
    refusal: str

    @property
    def advice(self) -> str:
        if _ABOUT_THE_LIMIT.search(self.reason):
            return (
                f"The answer's limit counts towards the context: lower {setting('max_new_tokens')}."
            )
        return f"Lower {setting('shots')}, shorten the text, or give the server a longer context."


_Outcome = Reply | Failure | _TooLong


class EndpointModel(LanguageModel):
    hardware = "a server"

    def __init__(self, name: str, connection: Connection, prompting: Prompting) -> None:
        super().__init__(name, prompting)
        self.connection = connection
        self._url = parts = urlsplit(connection.endpoint or "")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError(
                f"{setting('endpoint')} must be a URL such as http://localhost:8000/v1."
            )
        self._public_url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self._key = os.environ.get(connection.api_key_env, "").strip()
        self._decoding: dict[str, Any] = {
            "temperature": connection.temperature,
            "max_tokens": prompting.max_new_tokens or _DEFAULT_MAX_TOKENS,
        }
        self._limit_argument, self._has_answered = _LIMIT, False

    def details(self) -> dict[str, Any]:
        return {"endpoint": self._public_url, "decoding": self._decoding}

    def answer(
        self, questions: Sequence[PromptedSentence]
    ) -> Iterator[tuple[int, Reply | Failure]]:
        too_long: dict[int, _TooLong] = {}
        for index, outcome in self._outcomes([question.prompt for question in questions]):
            if isinstance(outcome, _TooLong):
                too_long[index] = outcome
            else:
                yield index, outcome
        if not too_long:
            return
        if not self._has_answered:
            self._check_anything_fits()
        first = too_long[min(too_long)]
        warn(
            f"{self._public_url} found {counted(len(too_long), 'prompt')} too long "
            f"({first.reason}). {first.advice}"
        )
        for index, outcome in too_long.items():
            yield index, Reply("", refusal=outcome.refusal, usage=token_counts(None))

    def _check_anything_fits(self) -> None:
        """Otherwise the settings are at fault, and a score of 0 would say nothing of the model."""
        for _, outcome in self._outcomes([self.prompt_for(".")]):
            if isinstance(outcome, _TooLong):
                raise InputError(
                    f"{self._public_url} finds even the shortest prompt too long "
                    f"({outcome.reason}). {outcome.advice}"
                )

    def _outcomes(self, prompts: Sequence[str]) -> Iterator[tuple[int, _Outcome]]:
        # Only a request in an event loop can be cancelled, by the time-out or by Ctrl-C.
        return in_background(partial(self._ask_all, prompts))

    def _client(self) -> openai.AsyncOpenAI:
        query = dict(parse_qsl(self._url.query))
        path = self._url.path.removesuffix("/chat/completions")
        is_azure = "api-version" in query and self._key
        return openai.AsyncOpenAI(
            base_url=self._url._replace(path=path, query="").geturl(),
            api_key=self._key or "none",
            default_query=query,
            default_headers={"api-key": self._key} if is_azure else None,
            timeout=None,  # the client's is per read, so a reply that trickles in never meets it
            max_retries=0,  # ours also cover malformed replies and long waits
        )

    async def _ask_all(
        self, prompts: Sequence[str], deliver: Callable[[tuple[int, _Outcome]], None]
    ) -> None:
        waiting, stop, failures = enumerate(prompts), asyncio.Event(), 0
        reasons: list[Exception] = []

        async def work(client: openai.AsyncOpenAI) -> None:
            nonlocal failures
            for index, prompt in waiting:
                try:
                    reply = await self._ask(client, prompt, stop)
                except (InputError, IncompleteRunError) as error:
                    reasons.append(error)
                else:
                    deliver((index, reply))
                    failures = failures + 1 if isinstance(reply, Failure) else 0
                    if isinstance(reply, Failure) and failures >= _FAILURES_TO_GIVE_UP:
                        message = f"{failures} requests in a row failed: {reply.reason}."
                        reasons.append(IncompleteRunError(message))
                if reasons:
                    stop.set()
                    break

        # Even after giving up, wait for the requests under way: they are paid for.
        async with self._client() as client:
            await asyncio.gather(*(work(client) for _ in range(self.connection.concurrency)))
        if reasons:
            raise reasons[0]

    async def _ask(self, client: openai.AsyncOpenAI, prompt: str, stop: asyncio.Event) -> _Outcome:
        failure, delay, timeout = "the run stopped first", 0.0, self.connection.timeout
        for attempt in range(self.connection.retries + 1):
            if delay:
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(stop.wait(), delay)
                    break
            delay = min(_FIRST_DELAY * 2**attempt, _LONGEST_DELAY) * random.uniform(0.75, 1)
            try:
                return await self._request(client, prompt, self._limit_argument)
            except openai.APIStatusError as error:
                status, reason = error.status_code, self._reason(error)
                refusal = refusal_of(error.body)
                if _is_too_long(error):
                    return _TooLong(reason, (refusal and refusal.refusal) or reason)
                if refusal:
                    return refusal._replace(usage=token_counts(None))
                failure = f"{self._public_url} answered {status} ({reason})"
                if advice := self._advice(error):
                    raise InputError(f"{failure}. {advice}") from None
                if error.code == "insufficient_quota":
                    raise IncompleteRunError(f"{failure}. The quota is spent.") from None
                delay = max(delay, _retry_after(error.response.headers))
                is_passing = status >= 500 or status in (408, 409, 429)
                if not is_passing or delay > _LONGEST_RETRY_AFTER:
                    break
            except asyncio.TimeoutError:
                failure = f"{self._public_url} did not answer in {timeout:g} s"
            except openai.APIConnectionError:
                failure = f"the connection to {self._public_url} failed or was cut"
            except (openai.APIError, ValueError, RecursionError):
                failure = f"{self._public_url} sent a reply that is not a whole chat completion"
        return Failure(failure)

    async def _request(self, client: openai.AsyncOpenAI, prompt: str, limit_argument: str) -> Reply:
        limit: dict[str, Any] = {limit_argument: self._decoding["max_tokens"]}
        request = client.chat.completions.with_raw_response.create(
            model=self.name,
            messages=[{"role": "user", "content": prompt}],
            temperature=self.connection.temperature,
            **limit,
        )
        began = time.perf_counter()
        try:
            body = json.loads((await asyncio.wait_for(request, self.connection.timeout)).content)
        except openai.BadRequestError as error:
            if limit_argument == _NEWER_LIMIT or _refused_parameter(error) != _LIMITS_NAME:
                raise
            self._limit_argument = _NEWER_LIMIT
            return await self._request(client, prompt, _NEWER_LIMIT)
        reply = read_reply(body) if isinstance(body, dict) else None
        if reply is None or not ("choices" in body or reply.refusal):
            raise ValueError("the server did not finish the answer")
        self._has_answered = True
        latency = round(time.perf_counter() - began, 4)
        return reply._replace(usage=token_counts(body.get("usage")), latencies=(latency,))

    def _advice(self, error: openai.APIStatusError) -> str:
        """What to change, if no request can succeed as things are."""
        refused = _refused_parameter(error)
        if refused == "temperature":
            return f"Some models take only {setting('temperature', 1)}."
        if refused in (_LIMIT, _NEWER_LIMIT):
            return f"Lower {setting('max_new_tokens')}."
        status = 404 if error.code == "model_not_found" else error.status_code
        return _MISCONFIGURED.get(status, "").format(variable=self.connection.api_key_env)

    def _reason(self, error: openai.APIStatusError) -> str:
        """The server's own words, without the key."""
        said = error.body.get("message") if isinstance(error.body, dict) else error.body
        reason = said if isinstance(said, str) and said else error.message
        return " ".join((reason.replace(self._key, "***") if self._key else reason).split())[:400]


def _is_too_long(error: openai.APIStatusError) -> bool:
    return error.status_code in (400, 413, 422) and bool(_TOO_LONG.search(str(error.body)))


def _refused_parameter(error: openai.APIStatusError) -> str | None:
    if error.status_code != 400 or _is_too_long(error):
        return None
    if error.param or not str(error.code or 0).isdecimal():
        is_unknown = error.param == _LIMIT and error.code == "unsupported_parameter"
        return _LIMITS_NAME if is_unknown else error.param
    # A proxy that passes on neither field leaves only the parameter's name in its message.
    if _NEWER_LIMIT in error.message:
        return _LIMITS_NAME
    return "temperature" if "'temperature'" in error.message else None


def _retry_after(headers: Any) -> float:
    with suppress(TypeError, ValueError):
        return float(headers.get("retry-after-ms")) / 1000
    with suppress(TypeError, ValueError):
        return float(headers.get("retry-after"))
    with suppress(TypeError, ValueError):
        return float(parsedate_to_datetime(headers.get("retry-after")).timestamp() - time.time())
    return 0.0
