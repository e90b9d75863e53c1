"""Agreement, against worked examples, bratiaa, statsmodels and the krippendorff package."""

import itertools
import json

import numpy as np
import pytest
from support.samples import write

import spanscore

TOKENS = [list("abcdefghij")]
EXAMPLE = {
    "A": [[(0, 2, "PER"), (4, 5, "LOC"), (6, 8, "ORG")]],
    "B": [[(0, 2, "PER"), (4, 5, "ORG"), (6, 7, "ORG")]],
    "C": [[(0, 2, "PER"), (4, 5, "LOC")]],
}


def noisy_tags(annotators, sentences=60, seed=0):
    """Well-formed IOB2 in which each annotator changes a fifth of one annotation's segments."""
    generator = np.random.default_rng(seed)
    segments = [["O", "O"], ["B-X", "O"], ["B-X", "I-X"], ["B-Y", "I-Y"], ["O", "B-Y"]]
    truth = generator.integers(len(segments), size=(sentences, 4))
    found = {}
    for name in annotators:
        other = generator.integers(len(segments), size=truth.shape)
        chosen = np.where(generator.random(truth.shape) < 0.2, other, truth)
        found[name] = [[tag for index in row for tag in segments[index]] for row in chosen]
    return found


def test_the_worked_example():
    result = spanscore.agreement(EXAMPLE, tokens=TOKENS)
    assert [(p.a, p.b) for p in result.pairs] == [("A", "B"), ("A", "C"), ("B", "C")]
    assert [p.f1 for p in result.pairs] == pytest.approx([1 / 3, 0.8, 0.4])
    figures = result.f1, result.deviation, result.kappa, result.alpha
    assert figures == pytest.approx((0.5111, 0.2061, 0.6691, 0.6801), abs=5e-5)
    assert result.unitizing_alpha == pytest.approx(0.683507, abs=5e-7)
    assert result.annotators["B"].f1 == pytest.approx((1 / 3 + 0.4) / 2)
    # B and C have an LOC between them, A and C no ORG in common, and all three the PER.
    assert {t: m.f1 for t, m in result.per_type.items()} == pytest.approx(
        {"PER": 1, "LOC": 1 / 3, "ORG": 0}
    )
    assert result.confusion == {("LOC", "ORG"): 2}
    assert result.majority() == [[(0, 2, "PER"), (4, 5, "LOC")]]
    assert (result.majority_mentions, result.disputed_mentions) == (2, 3)
    assert (result.interval, list(result.left_out)) == (None, ["interval"])


@pytest.mark.parametrize(("types", "expected"), [(["c"], 0.7286), (["k"], 1), (None, 0.8587)])
def test_krippendorffs_example_of_2004(types, expected):
    both = [(30, 90, "k"), (150, 200, "k")]
    first = [(75, 145, "c"), (220, 250, "c"), *both]
    second = [(70, 150, "c"), (205, 225, "c"), (250, 270, "c"), *both]
    result = spanscore.agreement({1: [first], 2: [second]}, tokens=[["x"] * 300], types=types)
    assert result.unitizing_alpha == pytest.approx(expected, abs=5e-5)


def test_kappa_and_alpha_are_those_of_other_packages():
    import krippendorff
    from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

    def ratings(data):
        codes = {tag: n for n, tag in enumerate(["O", "B-X", "I-X", "B-Y", "I-Y"])}
        return [
            [codes.get(t, np.nan) for row in rows for t in row or "-" * 8] for rows in data.values()
        ]

    data = noisy_tags("abcd")
    table, _ = aggregate_raters(np.transpose(ratings(data)))
    assert spanscore.agreement(data).kappa == pytest.approx(fleiss_kappa(table))
    for step, name in enumerate("abc", 2):
        data[name] = [row if index % step else None for index, row in enumerate(data[name])]
    result = spanscore.agreement(data)
    expected = krippendorff.alpha(ratings(data), level_of_measurement="nominal")
    assert result.alpha == pytest.approx(expected)
    assert result.left_out.keys() == {"kappa", "unitizing_alpha"}
    assert "kappa" not in result.to_dict()
    assert "No Fleiss' kappa: some sentences were seen by more" in str(result)


def test_f1_on_brat_folders_is_bratiaas(cli, tmp_path):
    import bratiaa

    generator, text = np.random.default_rng(1), "one two six ten red tan sky sea\n"
    write("project/annotation.conf", "[entities]\nX\nY\n[relations]\n[events]\n[attributes]\n")
    for name, document in itertools.product("abc", range(6)):
        write(f"project/{name}/{document}.txt", text + f"document {document}\n")
        starts = 8 * np.flatnonzero(generator.random(4) < 0.7)
        ends = starts + generator.choice([2, 3, 3, 3, 7], len(starts))  # some cut a word
        lines = [
            f"T{n}\t{'XY'[generator.random() < 0.3]} {start} {end}\t{text[start:end]}\n"
            for n, (start, end) in enumerate(zip(starts, ends, strict=True), 1)
        ]
        write(f"project/{name}/{document}.ann", "".join(lines))
    theirs = bratiaa.compute_f1_agreement(str(tmp_path / "project"))
    ours = cli("agree", "project", "--json").json
    assert (ours["f1"], ours["deviation"]) == pytest.approx(theirs.mean_sd_total())
    by_label = dict(zip(theirs.labels, theirs.mean_sd_per_label()[0], strict=True))
    assert {name: row["f1"] for name, row in ours["per_type"].items()} == pytest.approx(by_label)


def test_the_novels(cli, data_root):
    folders = [data_root / "novels" / name for name in ("first", "second")]
    found = cli("agree", *folders, "--merge", "merged.conll", "--json").json
    (pair,) = found["pairs"]
    assert (pair["tokens"], pair["mentions_a"], pair["mentions_b"]) == (25_092, 2083, 2289)
    figures = [found[key] for key in ("f1", "kappa", "alpha")]
    figures += [found["per_type"][name]["f1"] for name in ("PERSON", "PERX")]
    assert figures == pytest.approx([0.7864, 0.7442, 0.7442, 0.8367, 0.7768], abs=5e-5)
    assert found["unitizing_alpha"] == pytest.approx(0.614472, abs=5e-7)
    assert cli("score", "merged.conll", "merged.conll", "--json").counts == (1719, 0, 0)


@pytest.mark.parametrize("match", ["exact", "boundary", "overlap", "partial", "strings"])
def test_a_pair_has_the_f1_that_score_gives_on_what_both_saw(match):
    a, b = noisy_tags("ab").values()
    tokens = [list("abcabcab")] * len(a)
    data = {"a": [None] * 10 + a[10:], "b": b[:50] + [None] * 10}
    (pair,) = spanscore.agreement(data, tokens=tokens, match=match).pairs
    sides = {"references": a[10:50], "predictions": b[10:50], "tokens": tokens[10:50]}
    assert pair.f1 == pytest.approx(spanscore.score(**sides, match=match).f1)
    assert (pair.sentences, pair.tokens) == (40, 320)


@pytest.mark.parametrize("sentences", [200, 3000])
def test_the_interval_is_that_of_a_plain_bootstrap(sentences):
    data = noisy_tags("abc", sentences)
    mentions = [
        [
            {
                (n, tag, row[n + 1 : n + 2] == ["I" + tag[1:]])
                for n, tag in enumerate(row)
                if tag[0] == "B"
            }
            for row in rows
        ]
        for rows in data.values()
    ]
    counts = np.array(
        [
            [(2 * len(a & b), len(a) + len(b)) for a, b in zip(*pair, strict=True)]
            for pair in itertools.combinations(mentions, 2)
        ]
    )
    draws = np.random.default_rng(0).integers(sentences, size=(1000, sentences))
    sums = np.array([counts[:, draw].sum(axis=1) for draw in draws])
    low, high = np.percentile((sums[..., 0] / sums[..., 1]).mean(axis=1), [2.5, 97.5])
    assert spanscore.agreement(data).interval == pytest.approx((low, high), abs=(high - low) / 10)


@pytest.mark.parametrize(
    ("data", "tokens", "left_out", "says"),
    [
        ([["O"]], None, {"f1", "kappa", "alpha", "unitizing_alpha"}, "marked a mention"),
        ([[(0, 1, "X")]], None, {"kappa", "alpha", "unitizing_alpha"}, "tokens are not known"),
        ([[(0, 3, "X"), (1, 2, "Y")]], TOKENS, {"kappa", "alpha"}, "overlap"),
        ([[(0, 3, "X"), (1, 2, "X")]], TOKENS, {"kappa", "alpha", "unitizing_alpha"}, "overlap"),
        ([["B-X", "B-X"]], None, {"kappa", "alpha", "unitizing_alpha"}, "every token"),
        (
            [[{"fragments": [[0, 1], [3, 4]], "label": "X"}]],
            TOKENS,
            {"kappa", "alpha", "unitizing_alpha"},
            "gaps",
        ),
    ],
)
def test_what_is_undefined_is_left_out_with_the_reason(data, tokens, left_out, says):
    result = spanscore.agreement({"a": data, "b": data}, tokens=tokens, resamples=0)
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (found["left_out"].keys(), found.keys() & left_out) == (left_out, set())
    assert all(says in reason for reason in found["left_out"].values())
    assert says in str(result)


def test_only_those_who_saw_a_sentence_vote_on_it():
    yes, no = ["B-X"], ["O"]
    data = {
        "a": [yes, yes, yes, yes, None],
        "b": [yes, no, None, no, None],
        "c": [no, None, None, no, None],
    }
    result = spanscore.agreement(data)
    assert [bool(row) for row in result.majority()] == [True, False, True, False, False]
    assert result.disputed_sentences == [1, 3]


def test_mentions_with_other_gaps_are_other_mentions():
    first, second = ({"fragments": [[0, n], [3, 4]], "label": "X"} for n in (1, 2))
    result = spanscore.agreement({"a": [[first]], "b": [[second]], "c": [[second]]}, tokens=TOKENS)
    assert [span.fragments for span in result.majority()[0]] == [((0, 2), (3, 4))]
    assert [pair.f1 for pair in result.pairs] == [0, 0, 1]
