"""On raw text a system gets the text alone, and its character spans are scored as characters."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.samples import ROOT, read_json_lines, write
from support.servers import serve

import spanscore

STORED = ROOT / "tests/fixtures/format-1"
OBAMAS = "Obamas aide toured the U.S.-based Googleplex."
TEXTS = [OBAMAS, "서울에 갔다", "去AB了", "a@b.org  mailed\nO'Neil"]


def records(texts, rows):
    return [
        {"text": text, "spans": [{"start": a, "end": b, "label": label} for a, b, label in row]}
        for text, row in zip(texts, rows, strict=True)
    ]


def counts(scored):
    micro = getattr(scored, "scores", scored).micro
    return micro.tp, micro.fp, micro.fn


def spans_in(text):
    solid = [at for at, character in enumerate(text) if not character.isspace()]
    edges = st.tuples(st.sampled_from(solid), st.sampled_from(solid))
    span = edges.map(lambda pair: (min(pair), max(pair) + 1, "PER"))
    return st.lists(span, min_size=1, max_size=4, unique=True)


ANNOTATION = st.tuples(*map(spans_in, TEXTS))


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
@settings(max_examples=25)
@given(ANNOTATION, ANNOTATION, st.sampled_from(["exact", "overlap"]))
def test_characters_are_scored_against_characters(gold, predicted, match):
    def tagger(texts):
        assert texts == TEXTS
        return predicted

    run = spanscore.run(tagger, records(TEXTS, gold), offsets="characters", match=match)
    expected = spanscore.score_spans(references=gold, predictions=predicted, match=match)
    assert counts(run) == counts(expected)


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
@settings(max_examples=10)
@given(ANNOTATION)
def test_a_function_gets_the_same_tokens_whatever_the_gold_is(gold):
    def tagger(sentences):
        assert [row[0] for row in sentences] == ["Obamas", "서울에", "去", "a"]
        assert list(map(len, sentences)) == [12, 2, 3, 9]
        return [["B-PER", *["O"] * (len(row) - 1)] for row in sentences]

    expected = spanscore.score_spans(
        references=gold, predictions=[[(0, end, "PER")] for end in (6, 3, 1, 1)]
    )
    assert counts(spanscore.run(tagger, records(TEXTS, gold))) == counts(expected)


@pytest.mark.hf
@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
@pytest.mark.parametrize("feed", [None, "words", "characters"])
def test_a_tagger_gets_the_same_ids_whatever_the_gold_is(tiny_tagger, feed):
    import transformers

    model = transformers.AutoModelForTokenClassification.from_pretrained(tiny_tagger)
    tokenizer, seen, inputs = transformers.AutoTokenizer.from_pretrained(tiny_tagger), [], set()
    model.get_input_embeddings().register_forward_pre_hook(
        lambda _, ids: seen.append(ids[0].tolist())
    )

    @settings(max_examples=4)
    @given(ANNOTATION)
    def check(gold):
        seen.clear()
        spanscore.run(model, records(TEXTS, gold), tokenizer=tokenizer, feed=feed)
        inputs.add(repr(seen))
        assert seen
        assert len(inputs) == 1

    check()
    # Mentions that leave a token per character must not change the feed either.
    each = [[(at, at + 1, "PER") for at, c in enumerate(text) if not c.isspace()] for text in TEXTS]
    check.hypothesis.inner_test(each)


def test_a_whole_word_is_wrong_where_the_reference_ends_inside_it():
    data = records(["Obamas aide toured the Googleplex."], [[(0, 5, "PER"), (23, 29, "ORG")]])
    tags = [["B-PER", *"OOO", "B-ORG", "O"]]
    with pytest.warns(spanscore.SpanscoreWarning, match="cut a word.*data_offsets"):
        spanscore.run(lambda _: tags, data)
    assert counts(spanscore.run(lambda _: tags, data, data_offsets="characters")) == (0, 2, 2)


def test_a_run_keeps_the_text_and_rescores_its_tags_under_any_repair(cli):
    def tagger(sentences):
        return [["B-PER", "O", "O", "O", "I-LOC", "I-LOC", "I-LOC", "I-LOC", *"OOOO"]]

    data = records([OBAMAS], [[(0, 3, "PER"), (23, 27, "LOC")]])
    assert counts(spanscore.run(tagger, data, out="run")) == (1, 1, 1)
    (row,) = read_json_lines("run/predictions.jsonl")
    found = [row["text"][span["start"] : span["end"]] for span in row["character_spans"]]
    assert found == ["Obamas", "U.S."]
    assert cli("score", "run", "--repair", "discard", "--json").counts == (0, 1, 2)
    assert "'U' in" in cli("score", "run", "--repair", "error", status=2).err
    conventions = cli("score", "run", "--conventions", "--json").json["conventions"]
    assert conventions["conlleval repair, micro"]["f1"] == 0.5
    assert conventions["strict repair (discard), micro"]["f1"] == 0
    write("same.jsonl", json.dumps(data[0]))
    beside = cli("score", "same.jsonl", "run", "--conventions", "--json").json["conventions"]
    assert beside == conventions
    write("other.jsonl", json.dumps(records([OBAMAS], [[(0, 6, "PER"), (23, 27, "LOC")]])[0]))
    for predictions in ("run", "run/predictions.jsonl"):
        assert cli("score", "same.jsonl", predictions, "--json").counts == (1, 1, 1)
        assert cli("score", "other.jsonl", predictions, "--json").counts == (2, 0, 0)


@pytest.mark.parametrize("raw_text", [True, False])
def test_a_functions_confidences_are_stored(tmp_path, raw_text):
    def tagger(texts):
        scored = [(0, 4, "score", 0.9), (5, 7, "confidence", 0.2)]
        return [[{"start": a, "end": b, "label": "PER", key: p} for a, b, key, p in scored]]

    data = [{"tokens": ["Rosa", "left"], "ner_tags": ["B-PER", "O"]}]
    data = records(["Rosa left"], [[(0, 4, "PER")]]) if raw_text else data
    spanscore.run(tagger, data, offsets="characters", out=tmp_path)
    found = [counts(spanscore.load_run(tmp_path, threshold=t)) for t in (0.1, 0.5)]
    assert found == [(1, 1, 0), (1, 0, 0)]


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_prompts_and_the_places_of_answers_do_not_depend_on_the_gold(tmp_path):
    text, prompts, places = "Parisians love Paris, not Romans.", set(), set()
    answer = '[{"text": "Paris", "type": "LOC"}, {"text": "Rom", "type": "LOC"}]'

    def reply(request):
        prompts.add(json.loads(request.body)["messages"][0]["content"])
        choice = {
            "index": 0,
            "finish_reason": "stop",
            "message": {"role": "assistant", "content": answer},
        }
        return 200, {}, {"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 3}}

    train = records(["Obamas saw the U.S."], [[(15, 19, "LOC")]])
    found = []
    with serve(reply) as url:
        for n, gold in enumerate([[(0, 5, "LOC")], [(15, 20, "LOC"), (26, 29, "LOC")]]):
            options = {"endpoint": url, "shots": 1, "train": train, "output_format": "json"}
            out = tmp_path / str(n)
            spanscore.run("a", records([text], [gold]), out=out, unaligned="discard", **options)
            found.append(counts(spanscore.load_run(out)))
            places.add(repr(read_json_lines(out / "predictions.jsonl")[0]["character_spans"]))
    assert found == [(0, 2, 1), (2, 0, 0)]
    assert (len(prompts), len(places)) == (1, 1)
    assert all("Obamas saw the U.S." in prompt and '"U.S."' in prompt for prompt in prompts)


def test_a_raw_text_run_of_1_0_0_opens_with_a_warning(cli):
    stored = json.loads((STORED / "text-run/result.json").read_text())
    with pytest.warns(spanscore.SpanscoreWarning, match="may be too high"):
        run = spanscore.load_run(STORED / "text-run")
    assert (run.to_dict()["per_type"], run.record) == (stored["per_type"], stored["run"])
    assert "may be too high" in cli("score", STORED / "texts/test.jsonl", STORED / "text-run").err
