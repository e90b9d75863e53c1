"""`score_frame` on pandas and Arrow, and results that travel as JSON."""

import json
from uuid import UUID

import numpy as np
import pyarrow as pa
import pytest
from support.frames import tagged_table
from support.samples import ROOT, counts

import spanscore
from spanscore import InputError, Scores, SpanscoreWarning, score_frame

pandas = pytest.importorskip("pandas")
TABLE = tagged_table(60)
KEYS = [{}, {"id": "key"}, {"document": "doc"}, {"id": "key", "document": "doc", "by": "genre"}]


def of_lists(table, predictions="old", **options):
    sides = table["gold"].to_pylist(), table[predictions].to_pylist()
    return spanscore.score(references=sides[0], predictions=sides[1], **options)


def whole(scores):
    return scores.to_dict(), spanscore.confidence_intervals(scores, resamples=50).to_dict()


def travelled(scores):
    return Scores.from_state(json.loads(json.dumps(scores.to_state())))


def test_documents_have_the_intervals_and_tests_that_they_have_in_lists():
    documents = TABLE["doc"].to_pylist()
    framed = {n: score_frame(TABLE, "gold", n, document="doc") for n in ("old", "new")}
    listed = {n: of_lists(TABLE, n) for n in ("old", "new")}
    assert (
        spanscore.confidence_intervals(framed["old"]).to_dict()
        == spanscore.confidence_intervals(listed["old"], documents=documents).to_dict()
    )
    pairs = spanscore.compare(predictions=listed, documents=documents).pairs
    assert spanscore.compare(predictions=framed).pairs == pairs


def test_slices_are_those_of_lists():
    framed = score_frame(TABLE, "gold", "old", id="key", by="genre")
    listed = of_lists(TABLE, by=TABLE["genre"].to_pylist())
    assert {n: counts(s) for n, s in framed.slices.items()} == {
        n: counts(s) for n, s in listed.slices.items()
    }
    assert framed.to_dict()["slices"]["web"]["sentences"] == 150


@pytest.mark.parametrize("size", [60, 1000], ids=["few", "in buckets"])
@pytest.mark.parametrize("keys", KEYS, ids=repr)
def test_nothing_depends_on_order_parts_or_library(size, keys):
    table = tagged_table(size)
    shuffled = table.take(np.random.default_rng(1).permutation(len(table)))
    expected = whole(score_frame(table, "gold", "old", **keys))
    assert whole(score_frame(shuffled.to_pandas(), "gold", "old", **keys)) == expected
    parts = [
        shuffled.slice(0, 0),
        shuffled.slice(0, 70),
        shuffled.slice(70, 99),
        shuffled.slice(169),
    ]
    scored = [travelled(score_frame(part, "gold", "old", **keys)) for part in parts]
    assert whole(sum(scored)) == whole(sum(scored[::-1])) == expected


def test_the_size_of_a_result_is_bounded():
    def size(copies):
        table = pa.concat_tables([TABLE] * copies)
        table = table.set_column(0, "key", pa.array(range(len(table))))
        return len(score_frame(table, "gold", "old", id="key").to_state()["digests"])

    assert size(1000) < 1.01 * size(100)


def test_a_part_that_is_counted_twice_is_noticed():
    first, second = (score_frame(TABLE.slice(at, 200), "gold", "old", id="key") for at in (0, 190))
    with pytest.raises(InputError, match="counted more than once"):
        first + second
    with pytest.raises(InputError, match="counted more than once"):
        score_frame(pa.concat_tables([TABLE, TABLE.slice(5, 1)]), "gold", "old", id="key")
    without_ids = score_frame(TABLE, "gold", "old")
    with pytest.warns(SpanscoreWarning, match="added twice"):
        without_ids + without_ids
    assert "added twice" in (of_lists(TABLE) + of_lists(TABLE)).doubts[0]


def test_results_that_count_other_units_do_not_mix():
    framed = score_frame(TABLE, "gold", "old", id="key")
    for other in (of_lists(TABLE), score_frame(TABLE, "gold", "old", document="doc")):
        with pytest.raises(InputError, match="cannot be added"):
            framed + other
        with pytest.raises(InputError, match="not comparable"):
            spanscore.compare(predictions={"a": framed, "b": other})
    sliced = score_frame(TABLE, "gold", "new", id="key", by="genre")
    with pytest.raises(InputError, match="same by="):
        spanscore.compare(predictions={"a": framed, "b": sliced})
    with pytest.raises(InputError, match="score_frame"):
        spanscore.confidence_intervals(framed, documents=TABLE["doc"].to_pylist())


@pytest.mark.parametrize(
    ("bad", "cause"), [(["O"], "1 given"), (None, "not a list"), (["B-PER", None], "None")]
)
@pytest.mark.parametrize("make", [pa.table, pandas.DataFrame])
def test_a_bad_row_is_named_by_its_id(make, bad, cause):
    frame = make({"key": ["a", "b"], "gold": [["O", "O"]] * 2, "old": [["O", "O"], bad]})
    with pytest.raises(InputError, match=f"the row with key 'b'.*{cause}"):
        score_frame(frame, "gold", "old", id="key")


def test_what_cannot_work_is_refused():
    with pytest.raises(InputError, match="Did you mean 'gold'"):
        score_frame(TABLE, "golds", "old")
    with pytest.raises(InputError, match="cannot be counted in parts"):
        score_frame(TABLE, "gold", "old", protocol="klue-ner")
    with pytest.raises(InputError, match="tokens="):
        score_frame(TABLE, "gold", "old", match="strings")
    with pytest.raises(InputError, match="pandas frame"):
        score_frame([["O"]], "gold", "old")


def test_spans_with_texts_gaps_and_confidences():
    gapped = {"fragments": [[0, 3], [8, 13]], "label": "X"}
    rows = {
        "text": ["Ada saw Turin", "Bo ran"],
        "gold": [[gapped, (4, 7, "V")], [(0, 2, "PER")]],
        "old": [[(0, 13, "X", 0.9), (3, 7, "V", 0.8)], [(0, 2, "PER", 0.2)]],
    }
    frame = pandas.DataFrame(rows | {"same": "one document"})
    scores = score_frame(frame, "gold", "old", texts="text", document="same", threshold=0.5)
    assert counts(scores) == (1, 1, 2)
    assert {n: counts(view) for n, view in scores.discontinuous.items()} == {
        "sentences": (1, 1, 1),
        "mentions": (0, 0, 1),
    }
    assert travelled(scores).to_dict() == scores.to_dict()


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"match": "partial", "beta": 2, "types": ["PER", "GPE"], "by": TABLE["genre"].to_pylist()},
        {"taxonomy": {"PER": "who", "ORG": "who", "LOC": "where"}, "level": "coarse"},
        {"protocol": "ace2005", "repair": "discard", "ignore": "O", "type_map": {"ORG": None}},
    ],
    ids=repr,
)
def test_a_whole_result_comes_back_from_its_state(options):
    scores = of_lists(TABLE, **options)
    assert whole(travelled(scores)) == whole(scores)
    assert whole(travelled(scores) + scores) == whole(scores + scores)


def test_the_states_of_1_2_0_open():
    for stored in json.loads((ROOT / "tests/fixtures/states.json").read_text()):
        scores = Scores.from_state(stored["state"])
        assert (list(counts(scores)), scores.signature.partition("|version")[0]) == (
            stored["counts"],
            stored["signature"],
        )
    now = score_frame(tagged_table(6), "gold", "new", id="key", document="doc", by="genre")
    assert not now.differences(scores)  # the hashes of ids are part of the format


def test_a_state_that_cannot_be_read_says_why():
    state = of_lists(TABLE).to_state()
    for bad, cause in [
        (of_lists(TABLE).to_dict(), "to_state"),
        (state | {"version": 2}, "Upgrade"),
        (state | {"digests": state["digests"][:40]}, "not whole"),
    ]:
        with pytest.raises(InputError, match=cause):
            Scores.from_state(bad)


@pytest.mark.slow
def test_buckets_agree_with_documents():
    """Over seeded data sets of 6,000 documents, which share 4,096 buckets."""
    widths, gaps = [], []
    for seed in range(10):
        table = tagged_table(6000, sentences=3, seed=seed, gain=0.003)
        results = [
            spanscore.compare(predictions=systems, resamples=2000, **keys)
            for systems, keys in (
                ({n: score_frame(table, "gold", n, document="doc") for n in ("old", "new")}, {}),
                ({n: of_lists(table, n) for n in ("old", "new")}, {"documents": table["doc"]}),
            )
        ]
        assert [result.to_dict()["unit"] for result in results] == [
            "buckets of documents",
            "documents",
        ]
        widths.append(np.divide(*(np.ptp(result.systems[0].interval) for result in results)))
        gaps.append(abs(results[0].pairs[0].p_value - results[1].pairs[0].p_value))
    print(np.round(widths, 3), np.round(gaps, 3))
    assert (abs(np.mean(widths) - 1) < 0.03, max(gaps) < 0.04) == (True, True)


SMALL = {
    "gold": [["B-PER", "O"], ["B-LOC"], [], ["B-LOC"]],
    "old": [["B-PER", "O"], ["O"], [], ["O"]],
}


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (pandas.cut([1, 2, 3, 4], [0, 2, 4]), ["(0, 2]", "(2, 4]"]),
        (pandas.PeriodIndex(["2020-01"] * 2 + ["2020-02"] * 2, freq="M"), ["2020-01", "2020-02"]),
        ([2**70] * 2 + [1] * 2, [str(2**70), "1"]),
        ([["a", "b"]] * 2 + [["a"]] * 2, ["['a', 'b']", "['a']"]),
        ([{"a": 1}] * 2 + [{"a": 2}] * 2, ["{'a': 1}", "{'a': 2}"]),
        ([UUID(int=1)] * 2 + [UUID(int=2)] * 2, [str(UUID(int=1)), str(UUID(int=2))]),
    ],
    ids=["bins", "months", "huge", "lists", "structs", "uuids"],
)
def test_any_column_slices_and_groups(values, names):
    frame = pandas.DataFrame(SMALL | {"key": values, 0: "a column without a name"})
    scores = score_frame(frame, "gold", "old", by="key", document="key")
    assert [counts(scores.slices[name]) for name in names] == [(1, 0, 1), (0, 0, 1)]
    assert spanscore.confidence_intervals(scores, resamples=5).to_dict()["units"] == 2
    with pytest.raises(InputError, match="Did you mean 'key'"):
        score_frame(frame, "gold", "old", by="keys")


def test_large_ids_are_the_same_as_floats():
    frame = pandas.DataFrame(SMALL | {"key": range(10**12, 10**12 + 4)})
    floats = frame.astype({"key": float})
    assert score_frame(floats, "gold", "old", id="key") == score_frame(
        frame, "gold", "old", id="key"
    )


def test_the_names_of_a_datasets_ids_are_used():
    datasets = pytest.importorskip("datasets")
    tags = datasets.Sequence(datasets.ClassLabel(names=["O", "B-PER", "B-LOC"]))
    rows = {"gold": [[1, 0], [2]], "old": [[1, 0], [0]], "genre": [0, 1]}
    genre = datasets.ClassLabel(names=["news", "web"])
    data = datasets.Dataset.from_dict(rows, datasets.Features(gold=tags, old=tags, genre=genre))
    for frame in (data, data.select([1, 0]), data.data.table):
        scores = score_frame(frame, "gold", "old", by="genre")
        assert list(scores.slices) == ["news", "web"]
        assert (scores.per_type["PER"].tp, scores.per_type["LOC"].fn) == (1, 1)
    with pytest.raises(InputError, match="not the order in labels="):
        score_frame(data, "gold", "old", labels=["O", "B-LOC", "B-PER"])
    with pytest.raises(InputError, match="not DatasetDict"):
        score_frame(datasets.DatasetDict(test=data), "gold", "old")


@pytest.mark.parametrize("make", [pa.table, pandas.DataFrame])
def test_empty_lists_are_neither_tags_nor_spans(make):
    rows = [make({side: [column[at]] for side, column in SMALL.items()}) for at in (2, 0, 1, 3)]
    total = sum(score_frame(row, "gold", "old") for row in rows)
    assert total == score_frame(make(SMALL), "gold", "old")
    nothing_found = make({"gold": [[{"start": 0, "end": 2, "label": "PER"}]], "old": [[]]})
    assert counts(score_frame(nothing_found, "gold", "old")) == (0, 0, 1)


def test_parts_that_are_sliced_differently_do_not_add():
    first = score_frame(TABLE.slice(0, 100), "gold", "old", by="genre")
    for by in ("doc", None):
        with pytest.raises(InputError, match=r"differ in by \(genre against"):
            first + score_frame(TABLE.slice(100), "gold", "old", by=by)


def test_an_empty_frame_has_typed_columns_and_no_intervals():
    scores = score_frame(TABLE.slice(0, 0), "gold", "old")
    assert [kind.kind for kind in scores.to_pandas().dtypes] == list("fffiiii")
    with pytest.raises(InputError, match="nothing to resample"):
        spanscore.confidence_intervals(scores)


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
@pytest.mark.parametrize("ids", [None, "key"])
def test_the_size_for_one_point_is_not_given_in_groups_of_rows(ids):
    frame = tagged_table(2000)
    results = {
        name: spanscore.score_frame(frame, references="gold", predictions=name, id=ids)
        for name in ("old", "new")
    }
    lines = str(spanscore.compare(predictions=results, resamples=200)).splitlines()
    assert next(line for line in lines if "One point" in line).endswith("times this test set.")
