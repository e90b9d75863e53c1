"""Files of answers, as scripts, chat services and batch APIs write them."""

from pathlib import Path

import pytest
from support.samples import json_lines, write

from spanscore.formats.infer.planning import recognise
from spanscore.formats.reading import ReadOptions
from spanscore.generated.files import plan_outputs, read_outputs

GOLD = "PER @@ Mira ## sailed to LOC @@ Elm ##"
ANSWER = "PER @@ Mira ## sailed to Elm"
ASKED = {"role": "user", "content": "Tag: Mira sailed to Elm"}
SAID = {"role": "assistant", "content": ANSWER}
COMPLETION = {"id": "chatcmpl-1", "choices": [{"message": SAID, "finish_reason": "stop"}]}
INSTRUCTION = {"instruction": "Tag it", "input": "Mira sailed to Elm", "output": GOLD}


@pytest.fixture
def score(cli):
    def run(records, *flags, status=0):
        write("gold", "Mira B-PER\nsailed O\nto O\nElm B-LOC\n\n" * len(records))
        write("answers.jsonl", json_lines(records))
        return cli("score", "gold", "answers.jsonl", "--json", *flags, status=status)

    return run


@pytest.mark.parametrize(
    "record",
    [
        {"messages": [ASKED, {"role": "assistant", "content": GOLD}, ASKED, SAID]},
        {"conversations": [{"from": "human", "value": "Tag"}, {"from": "gpt", "value": ANSWER}]},
        {"messages": [ASKED, {"role": "assistant", "content": GOLD}], "response": ANSWER},
        {"generated_text": [ASKED, SAID]},
        COMPLETION,
        {"custom_id": "0", "response": {"status_code": 200, "body": COMPLETION}, "error": None},
        {"response": {"body": {"output": [{"type": "reasoning", "summary": []}, {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}]}}},
        {"result": {"type": "succeeded", "message": {"role": "assistant", "content": [{"type": "thinking", "thinking": GOLD}, {"type": "text", "text": ANSWER}]}}},
        {"response": {"candidates": [{"content": {"role": "model", "parts": [{"text": GOLD, "thought": True}, {"text": ANSWER}]}}]}},
        {"prompt": "Tag", "outputs": [{"text": ANSWER, "token_ids": [1]}, {"text": GOLD}]},
        {"prompt": "Tag", "predict": ANSWER, "label": GOLD},
        {**INSTRUCTION, "prediction": ANSWER},
        {**INSTRUCTION, "model_response": ANSWER},
        {**INSTRUCTION, "generated_text": ANSWER},
    ],
)  # fmt: skip
def test_the_answer_is_found(score, record):
    outcome = score([record, record] if "custom_id" not in record else [record])
    assert (outcome.json["micro"]["precision"], outcome.json["micro"]["recall"]) == (1, 0.5)
    assert outcome.err == ""


@pytest.mark.parametrize("name", ["response", "llama-3", "answer"])
def test_an_instruction_sets_output_gives_way_to_any_other_answer(score, name):
    outcome = score([{**INSTRUCTION, name: ANSWER}])
    assert (outcome.counts, "--prediction-column" in outcome.err) == ((1, 0, 1), True)


def test_a_field_that_may_be_the_gold_is_not_taken_in_silence(score):
    both = [{"output": GOLD, "response": ANSWER}]
    assert "--prediction-column" in score(both, status=2).err
    assert score(both, "--prediction-column", "response").counts == (1, 0, 1)
    assert "holds the references" in score([INSTRUCTION]).err


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("failed", [INSTRUCTION, {**INSTRUCTION, "prediction": None}])
def test_a_record_without_an_answer_does_not_lend_its_gold(score, failed, step):
    records = [failed, {**INSTRUCTION, "prediction": ANSWER}][::step]
    assert "no generated text in 'prediction'" in score(records, status=2).err


def test_an_answer_that_was_saved_as_a_value(score):
    record = {**INSTRUCTION, "prediction": [{"text": "Mira", "type": "PER"}]}
    assert score([record], "--output-format", "json").counts == (1, 0, 1)


def test_failed_and_filtered_requests_in_a_batch(score):
    def line(code):
        body = {"error": {"code": code, "param": "prompt", "message": "No."}}
        return {"custom_id": "0", "response": {"status_code": 400, "body": body}, "error": None}

    assert "repeat it" in score([line("server_error")], status=2).err
    assert score([line("content_filter")]).counts == (0, 0, 2)
    assert "repeat it" in score([{"messages": [ASKED, SAID]}, {"messages": [ASKED]}], status=2).err


@pytest.mark.parametrize(
    ("record", "name"),
    [
        ({"id": "batch_req_9", "custom_id": "a", "response": {"body": COMPLETION}}, "a"),
        ({"idx": 0, "response": ANSWER}, "0"),
        ({"doc_id": 7, "response": ANSWER}, "7"),
        (COMPLETION, None),
    ],
)
def test_ids(tmp_path, record, name):
    write(tmp_path / "a.jsonl", json_lines([record]))
    answers = read_outputs(plan_outputs(recognise(Path(tmp_path, "a.jsonl"), ReadOptions())))
    assert [answer.id for answer in answers] == [name]


@pytest.mark.parametrize("name", ["answers.jsonl", "answers.ndjson", "answers.txt"])
@pytest.mark.parametrize("missing", ["null", " null ", "NaN", "null\nnull"])
@pytest.mark.parametrize("flags", [(), ("--output-format", "markup")])
def test_a_failed_first_request_does_not_turn_records_into_lines(cli, name, missing, flags):
    write("gold", "Mira B-PER\nsailed O\nto O\nElm B-LOC\n\n" * (missing.count("\n") + 2))
    write(name, f"{missing}\n{json_lines([{'output': ANSWER}])}")
    refusal = cli("score", "gold", name, *flags, status=2).err
    assert f"{name}, line 1" in refusal
    assert "If the request failed" in refusal


@pytest.mark.parametrize(
    ("text", "cause"),
    [("null\nnull\n", "If the request failed"), ('{"output": "PER @@\n{"output": ""}', "valid")],
)
@pytest.mark.parametrize("name", ["answers.jsonl", "answers.ndjson"])
def test_a_file_named_as_json_is_not_read_as_lines_when_it_is_faulty(cli, name, text, cause):
    write("gold", "Mira B-PER\n\nElm B-LOC\n"), write(name, text)
    assert cause in cli("score", "gold", name, "--output-format", "markup", status=2).err


def test_a_line_of_generated_text_may_say_null(tmp_path):
    outputs = read_outputs(
        plan_outputs(recognise(write(tmp_path / "answers.txt", f"null\n{ANSWER}\n"), ReadOptions()))
    )
    assert [answer.reply.text for answer in outputs] == ["null", ANSWER]


@pytest.mark.parametrize("path", ["shards/0.parquet", "shards", "saved"])
def test_answers_in_parquet_or_a_saved_dataset(cli, path):
    answers = pytest.importorskip("datasets").Dataset.from_list([{"response": ANSWER}])
    Path("shards").mkdir()
    answers.to_parquet("shards/0.parquet"), answers.save_to_disk("saved")
    write("gold", "Mira B-PER\nsailed O\nto O\nElm B-LOC\n")
    assert cli("score", "gold", path, "--output-format", "markup", "--json").counts == (1, 0, 1)
