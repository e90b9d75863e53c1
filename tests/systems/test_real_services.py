"""What real servers and local models do, against a stand-in that is as strict as they are."""

import asyncio
import json
import os
import signal
import socket
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from support.samples import counts, json_lines, read_json_lines, write
from support.servers import serve

import spanscore
from spanscore.runs.journal import Journal
from spanscore.systems.llm import endpoint

pytestmark = pytest.mark.hf
NAMES = ["Ada", "Bea", "Cem", "Dov"]
ROWS = [{"tokens": [name, "saw", "Rome"], "ner_tags": ["B-PER", "O", "B-LOC"]} for name in NAMES]


def reply(message, finish_reason="stop", usage=None):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", **message},
    }
    return 200, {}, {"object": "chat.completion", "choices": [choice], "usage": usage}


def error(status, code, param=None, message="Your request was not accepted."):
    return status, {}, {"error": {"message": message, "type": "invalid_request_error", "param": param, "code": code}}  # fmt: skip


def right(name):
    return f"PER @@ {name} ## saw LOC @@ Rome ##"


class Service:
    """Answers rightly, unless `special(name, body)` has a reply of its own."""

    def __init__(self):
        self.special, self.prompts, self.path = lambda name, body: None, [], "/v1/chat/completions"

    def __call__(self, request):
        if request.path != self.path:
            return error(404, "DeploymentNotFound")
        body, self.headers = json.loads(request.body), request.headers
        self.prompts.append(body["messages"][0]["content"])
        name = self.prompts[-1].rpartition("Sentence: ")[2].split()[0]
        return self.special(name, body) or reply({"content": right(name)})


@pytest.fixture
def service(cli, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    monkeypatch.setattr(endpoint, "_FIRST_DELAY", 0.01)
    write("data.jsonl", json_lines(ROWS))
    with serve(running := Service()) as running.url:
        command = ["run", "m", "data.jsonl", "--out", "run", "--json", "--endpoint"]
        running.run = lambda *flags, path="/v1", status=0: cli(
            *command, running.url + path, *flags, status=status
        )
        yield running


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (
            error(400, "content_filter", "prompt", "It mentions the 'temperature'."),
            "content_filter",
        ),
        (error(400, "context_length_exceeded", "messages"), "context_length_exceeded"),
        (reply({"content": "PER @@ Bea ## saw"}, "content_filter"), "content_filter"),
        (reply({"content": None, "refusal": "I cannot."}), "I cannot."),
    ],
)
def test_a_refused_sentence_is_counted_and_recorded(cli, service, answer, reason):
    service.special = lambda name, body: name == "Bea" and answer
    for outcome in (service.run(), cli("score", "run", "--json")):
        assert (outcome.counts, outcome.json["refused"]) == ((6, 0, 2), 1)
        assert "refused or filtered 1 request" in outcome.err
    assert read_json_lines("run/predictions.jsonl")[1]["refusal"] == reason
    assert len(service.prompts) == 4


@pytest.mark.parametrize("end", ["", "/chat/completions"])
def test_azure(service, end):
    service.path = "/openai/deployments/m/chat/completions?api-version=2024-10-21"
    assert service.run(path=f"/openai/deployments/m{end}?api-version=2024-10-21").counts == (
        8,
        0,
        0,
    )
    assert service.headers["api-key"] == "made-up-key"


def test_content_in_chunks_and_usage_as_strings(service):
    def special(name, body):
        thought = {"type": "thinking", "thinking": [{"type": "text", "text": "LOC @@ saw ##"}]}
        chunks = [
            thought,
            *({"type": "text", "text": t} for t in (right(name)[:5], right(name)[5:])),
        ]
        return reply({"content": chunks}, usage={"prompt_tokens": "7", "completion_tokens": "n/a"})

    service.special = special
    assert service.run().counts == (8, 0, 0)
    usage = json.loads(Path("run/result.json").read_text())["run"]["usage"]
    assert (usage["prompt_tokens"], usage["completion_tokens"]) == (28, 0)


@pytest.mark.parametrize(
    "answer",
    [
        reply({"content": None, "reasoning_content": right("Bea")}, "length"),
        reply({"content": None, "reasoning": right("Bea")}, None),
        reply({"content": ""}, "length"),
        reply({"content": f"<think>{right('Bea')}"}, "length"),
        reply({"content": f"Perhaps {right('Bea')}"}, "length"),
    ],
)
def test_an_answer_that_was_cut_off_while_thinking(service, answer):
    service.special = lambda name, body: (
        answer if name == "Bea" else reply({"content": f"Hm.</think>{right(name)}"})
    )
    outcome = service.run()
    assert (outcome.counts, outcome.json["cut_off_thinking"]) == ((6, 0, 2), 1)
    assert "--max-new-tokens" in outcome.err


def test_no_content_and_no_reason_is_no_answer(service):
    service.special = lambda name, body: name == "Bea" and reply({"content": None}, None)
    assert "not a whole chat completion" in service.run("--retries", 1, status=1).err
    assert len(service.prompts) == 5


def test_errors_are_told_apart_by_their_fields(service):
    def special(name, body):
        if "max_tokens" in body:
            return error(400, "unsupported_parameter", "max_tokens")
        if body["temperature"] != 1:
            return error(400, "unsupported_value", "temperature")
        if body["max_completion_tokens"] > 100:
            return error(400, "invalid_value", "max_completion_tokens")
        return None

    service.special = special
    assert "--temperature 1" in service.run("--retries", 0, status=2).err
    assert "Lower --max-new-tokens" in service.run("--temperature", 1, status=2).err
    assert service.run("--temperature", 1, "--max-new-tokens", 99, "--retries", 0).counts == (
        8,
        0,
        0,
    )


def test_a_spent_quota_stops_at_once(service):
    service.special = lambda name, body: error(429, "insufficient_quota")
    assert "quota is spent" in service.run("--concurrency", 1, status=1).err
    assert len(service.prompts) == 1


def test_the_timeout_bounds_a_reply_that_trickles_in(cli):
    write("data.jsonl", json_lines(ROWS[:1]))
    done, body = threading.Event(), json.dumps(reply({"content": right("Ada")})[2]).encode()

    def trickle(listener):
        with listener.accept()[0] as connection, suppress(ConnectionError):
            connection.recv(65536)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (len(body) + 400))
            for _ in range(400):
                connection.sendall(b" ")
                done.wait(0.05)
            connection.sendall(body)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, args=(listener,), daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        flags = ["--timeout", 1, "--retries", 0]
        assert "in 1 s" in cli("run", "m", "data.jsonl", "--endpoint", url, *flags, status=1).err
        done.set()


def test_ctrl_c_keeps_the_answers_that_have_arrived(service, monkeypatch):
    """The first answer is still being saved when the next two arrive and the last is asked for."""
    asked_last, release, add = threading.Event(), threading.Event(), Journal.add

    def special(name, body):
        if name == "Dov" and not release.is_set():
            asked_last.set()
            release.wait(60)

    def slow_add(journal, index, raw):
        add(journal, index, raw)
        if index == 0:
            asked_last.wait(60)
            os.kill(os.getpid(), signal.SIGINT)

    service.special = special
    monkeypatch.setattr(Journal, "add", slow_add)
    service.run("--concurrency", 1, status=130)
    release.set()
    assert len(read_json_lines("run/incomplete.jsonl")) == 3
    assert (service.run().counts, len(service.prompts)) == ((8, 0, 0), 5)


def test_inside_a_notebooks_event_loop(service):
    async def cell():
        return spanscore.run("m", ROWS, endpoint=f"{service.url}/v1")

    assert counts(asyncio.run(cell()).scores) == (8, 0, 0)


def test_type_names_reach_the_prompt_its_examples_and_the_record(cli, service):
    write("train.jsonl", json_lines([{"tokens": ["Eve", "left"], "ner_tags": ["B-PER", "O"]}]))
    service.special = lambda name, body: reply(
        {"content": right(name).replace("PER", "Human Being")}
    )
    flags = ["--type-names", "PER=human being,GPE=state", "--shots", 1, "--train", "train.jsonl"]
    assert service.run(*flags).counts == cli("score", "run", "--json").counts == (8, 0, 0)
    assert "are: LOC, human being." in service.prompts[0]
    assert "human being @@ Eve ## left" in service.prompts[0]
    record = json.loads(Path("run/result.json").read_text())["run"]
    assert record["policy"]["type_names"] == {"PER": "human being"}


def test_asking_once_per_type(cli, service):
    def special(name, body):
        if name == "Cem" and len(service.prompts) < 7:
            return error(400, "invalid_request")
        is_person = "are: person." in body["messages"][0]["content"]
        return reply(
            {"content": json.dumps([name if is_person else "Rome"])}, usage={"prompt_tokens": 1}
        )

    service.special = special
    flags = [
        "--per-type",
        "--type-names",
        "PER=person",
        "--output-format",
        "json",
        "--concurrency",
        1,
    ]
    service.run(*flags, status=1)
    assert service.run(*flags).counts == cli("score", "run", "--json").counts == (8, 0, 0)
    assert len(service.prompts) == 10
    assert json.loads(Path("run/result.json").read_text())["run"]["usage"]["prompt_tokens"] == 8


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_an_encoder_decoder_model(tmp_path, tiny_encoder):
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(
        vocab_size=len(tokenizer),
        decoder_start_token_id=0,
        eos_token_id=3,
        initializer_factor=9.0,
        **sizes,
    )
    torch.manual_seed(0)
    model = transformers.T5ForConditionalGeneration(config).eval()
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "t5")
    options = {"llm": True, "limit": 3, "max_new_tokens": 5, "prompt": "{{ sentence }}"}
    spanscore.run(tmp_path / "t5", "demo", out=tmp_path / "run", **options)
    for row in read_json_lines(tmp_path / "run/predictions.jsonl"):
        ids = tokenizer(" ".join(row["tokens"]), return_tensors="pt")["input_ids"]
        output = model.generate(ids, max_new_tokens=5)[0]
        expected = tokenizer.decode(
            output, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        assert row["output"] == expected != ""


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_a_template_that_opens_the_thoughts(tiny_encoder):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    tokenizer.chat_template = (
        "{{ messages[0].content }} <think>\n{% if enable_thinking is false %}</think>{% endif %}"
    )
    config = transformers.GPT2Config(
        vocab_size=len(tokenizer), n_embd=8, n_layer=1, n_head=1, bos_token_id=2, eos_token_id=3
    )
    model = transformers.GPT2LMHeadModel(config)
    options = {"tokenizer": tokenizer, "llm": True, "max_new_tokens": 2, "prompt": "{{ sentence }}"}
    plain, thinking = (spanscore.run(model, ROWS, thinking=on, **options) for on in (False, True))
    assert plain.record["model"]["decoding"]["enable_thinking"] is False
    assert [run.scores.tallies.get("cut_off_thinking") for run in (plain, thinking)] == [None, 4]


VLLM = (
    "This model's maximum context length is 4096 tokens. However, you requested 2048 output "
    "tokens and your prompt contains at least 2049 input tokens."
)
OLDER_VLLM = (
    "'max_tokens' or 'max_completion_tokens' is too large: 2048. This model's maximum context "
    "length is 4096 tokens and your request has 2100 input tokens (2048 > 4096 - 2100)."
)
TGI = "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096. Given: 3000"
LLAMA = "request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it"
OLLAMA = "the prompt is longer than the context length currently available to the model"
TOO_LONG = {
    VLLM: error(400, 400, "input_tokens", VLLM),
    "Too many characters.": error(400, 400, "input_text", "Too many characters."),
    OLDER_VLLM: (400, {}, {"object": "error", "message": OLDER_VLLM, "param": None, "code": 400}),
    TGI: (422, {}, {"error": TGI, "error_type": "validation"}),
    LLAMA: (400, {}, {"error": {"code": 400, "message": LLAMA, "type": "exceed_context_size_error"}}),
    OLLAMA: error(400, None, None, OLLAMA),
}  # fmt: skip


@pytest.mark.parametrize("reason", TOO_LONG, ids=range(len(TOO_LONG)))
def test_a_sentence_that_is_too_long_counts_as_refused(cli, service, reason):
    service.special = lambda name, body: name == "Bea" and TOO_LONG[reason]
    for outcome in (service.run(), cli("score", "run", "--json")):
        assert (outcome.counts, outcome.json["refused"]) == ((6, 0, 2), 1)
        assert reason in outcome.err
        assert ("--max-new-tokens" in outcome.err) == (reason in (VLLM, OLDER_VLLM, TGI))
    assert read_json_lines("run/predictions.jsonl")[1]["refusal"] == reason
    assert len(service.prompts) == 4


def test_a_run_that_lacks_only_a_long_sentence_finishes(service):
    service.special = lambda name, body: name == "Bea" and error(503, None)
    service.run("--retries", 0, status=1)
    service.special = lambda name, body: name == "Bea" and TOO_LONG[TGI]
    assert service.run().counts == (6, 0, 2)


def test_a_limit_that_leaves_room_for_no_prompt_gives_no_score(service):
    service.special = lambda name, body: body["max_tokens"] > 100 and TOO_LONG[OLDER_VLLM]
    assert "lower --max-new-tokens" in service.run(status=2).err
    assert service.run("--max-new-tokens", 100).counts == (8, 0, 0)
