import json
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from support.samples import DEMO, read_json_lines, read_two_columns, spans_of, write
from support.servers import serve

import spanscore
from spanscore.generated.syntax import render
from spanscore.systems.llm import endpoint

pytestmark = pytest.mark.hf
KEY = "sk-not-a-real-key"
SENTENCES = dict(
    zip(
        map(" ".join, read_two_columns(DEMO / "test.txt")[0]),
        read_two_columns(DEMO / "test.txt")[1],
        strict=True,
    )
)
FIRST, SECOND, THIRD, *_ = SENTENCES


def completion(content, finish_reason="stop"):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content},
    }
    return 200, {}, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 3}}


class Service:
    """Answers perfectly, after the replies that `faults` lists for a sentence."""

    def __init__(self):
        self.faults, self.requests, self.keys = {}, [], set()
        self.active = self.peak = 0
        self.lock = threading.Lock()

    def __call__(self, request):
        prompt = json.loads(request.body)["messages"][0]["content"]
        sentence = prompt.rpartition("Sentence: ")[2].partition("\n")[0]
        with self.lock:
            self.requests.append((sentence, prompt, time.monotonic()))
            self.keys.add(request.headers["Authorization"])
            self.active += 1
            self.peak = max(self.peak, self.active)
        time.sleep(0.005)
        with self.lock:
            self.active -= 1
        if self.faults.get(sentence):
            fault = self.faults[sentence].pop(0)
            return fault() if callable(fault) else fault
        return completion(render(sentence.split(), spans_of(SENTENCES.get(sentence, [])), "markup"))

    def asked(self):
        return Counter(sentence for sentence, _, _ in self.requests)


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(endpoint, "_FIRST_DELAY", 0.01)
    with serve(running := Service()) as url:
        running.arguments = [
            "run",
            "some-model",
            "demo",
            "--endpoint",
            f"{url}/v1",
            "--out",
            "run",
            "--json",
        ]
        yield running


def test_faults_are_retried(cli, service):
    service.faults = {
        FIRST: [(429, {"Retry-After": "1"}, {}), (500, {}, {})],
        SECOND: [
            (200, {"Content-Length": 900}, b'{"choices": ['),
            (200, {}, b"{"),
            (200, {}, {"choices": []}),
        ],
        THIRD: [lambda: time.sleep(3) or completion("late")],
    }
    outcome = cli(*service.arguments, "--concurrency", 3, "--timeout", 2)
    assert (outcome.counts, service.keys) == ((108, 0, 0), {f"Bearer {KEY}"})
    assert service.peak <= 3
    times = [when for sentence, _, when in service.requests if sentence == FIRST]
    assert times[1] - times[0] >= 1
    record = json.loads(Path("run/result.json").read_text())["run"]
    assert record["usage"] == {
        "prompt_tokens": 600,
        "completion_tokens": 180,
        "truncated_outputs": 0,
    }
    assert "LOC, MISC, ORG, PER" in record["model"]["prompt"]["text"]
    assert not any(KEY in path.read_text() for path in Path("run").iterdir())


def test_empty_and_cut_answers_are_scored_and_can_be_rescored(cli, service):
    service.faults = {
        FIRST: [completion(None)],
        SECOND: [completion("The ORG @@ Harbour Li", "length")],
    }
    assert cli(*service.arguments).counts == (105, 1, 3)
    assert cli("score", "run", "--unaligned", "discard", "--json").counts == (105, 0, 3)
    assert cli("score", "demo", "run", "--json").counts == (105, 1, 3)
    assert "1 output cut off" in cli("score", "run").out
    assert read_json_lines("run/predictions.jsonl")[1]["unplaced"] == [
        {"label": "ORG", "touches": [1, 3]}
    ]


def test_a_failed_request_leaves_the_run_incomplete_and_nothing_is_paid_twice(cli, service):
    service.faults = {SECOND: [(500, {}, {"error": f"bad key {KEY}"})] * 2}
    outcome = cli(*service.arguments, "--retries", 1, status=1)
    assert (outcome.out, "incomplete" in outcome.err, KEY in outcome.err) == ("", True, False)
    assert "incomplete" in cli("score", "run", status=2).err
    assert "prompt" in cli(*service.arguments, "--shots", 1, status=2).err
    assert cli(*service.arguments).counts == (108, 0, 0)
    assert service.asked() == Counter(SENTENCES.keys()) + Counter([SECOND] * 2)


def test_a_refused_key_stops_at_once(cli, service):
    service.faults = {sentence: [(401, {}, {})] for sentence in SENTENCES}
    assert "OPENAI_API_KEY" in cli(*service.arguments, "--concurrency", 1, status=2).err
    assert len(service.requests) == 1


def test_examples_are_seeded_and_come_from_train(cli, service):
    write(
        "prompt.jinja",
        "{% for e in examples %}{{ e.sentence }}|{% endfor %}Sentence: {{ sentence }}",
    )
    for seed in (1, 1, 2):
        cli(
            *service.arguments,
            "--limit",
            1,
            "--overwrite",
            "--prompt",
            "prompt.jinja",
            "--shots",
            3,
            "--seed",
            seed,
        )
    first, again, other = (prompt.split("|")[:-1] for _, prompt, _ in service.requests)
    assert first == again != other
    assert set(first) < set(map(" ".join, read_two_columns(DEMO / "train.txt")[0]))
    assert (
        "--train"
        in cli(*service.arguments, "--overwrite", "--split", "train", "--shots", 1, status=2).err
    )
    write("prompt.jinja", "{{ sentense }}")
    assert (
        "Did you mean 'sentence'"
        in cli(*service.arguments, "--overwrite", "--prompt", "prompt.jinja", status=2).err
    )


@pytest.mark.parametrize(
    "arguments",
    [["openner"], ["crossner/ai", "--setting", "zero-shot", "--prediction-map", "PER=PER"]],
)
def test_benchmarks(cli, service, arguments):
    for name in ("standardized/A/eng/test.txt", "ner_data/ai/test.txt"):
        write(f"data/{name}", (DEMO / "test.txt").read_text())
    command = [
        "benchmark",
        *arguments,
        "--data-dir",
        "data",
        "--llm",
        "--model",
        "m",
        *service.arguments[3:],
    ]
    service.faults = {FIRST: [(400, {}, {})]}
    assert not cli(*command, status=1).json["complete"]
    (row,) = cli(*command).json["results"]
    assert (row["values"], row["setting"], len(service.requests)) == ([1], "zero-shot", 61)


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_a_local_model_is_greedy_whatever_the_batch(tmp_path):
    import transformers

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model, tokenizer = (
        transformers.AutoModelForCausalLM.from_pretrained(name).float(),
        transformers.AutoTokenizer.from_pretrained(name),
    )
    run = spanscore.run(
        name,
        "demo",
        llm=True,
        limit=3,
        max_new_tokens=6,
        prompt="Repeat: {{ sentence }}",
        out=tmp_path,
    )
    for row in read_json_lines(run.folder / "predictions.jsonl"):
        messages = [{"role": "user", "content": "Repeat: " + " ".join(row["tokens"])}]
        inputs = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        output = model.generate(**inputs, max_new_tokens=6, do_sample=False)[
            0, inputs["input_ids"].shape[1] :
        ]
        assert row["output"] == tokenizer.decode(output, skip_special_tokens=True)


def test_a_server_that_refuses_our_decoding_settings(cli):
    def answer(request):
        body = json.loads(request.body)
        if "max_tokens" in body:
            return 400, {}, {"error": {"message": "Use 'max_completion_tokens' instead."}}
        if body["temperature"] != 1:
            return 400, {}, {"error": {"message": "Unsupported value: 'temperature'."}}
        return completion(
            "PER @@ O'Neil ##" if "O'Neil left." in body["messages"][0]["content"] else ""
        )

    write("data.jsonl", json.dumps({"text": "O'Neil left.", "label": [[0, 6, "PER"]]}))
    with serve(answer) as url:
        arguments = ["run", "a", "data.jsonl", "--endpoint", url, "--out", "run", "--json"]
        assert "--temperature 1" in cli(*arguments, status=2).err
        assert cli(*arguments, "--temperature", 1).counts == (1, 0, 0)
    record = json.loads(Path("run/result.json").read_text())["run"]
    assert record["model"]["decoding"]["temperature"] == 1
