"""Everything below seqeval's top-level functions, against the installed seqeval."""

import importlib
import inspect
import itertools
import pickle
import random
import subprocess
import sys
import warnings

import numpy as np
import pytest
import seqeval.metrics.sequence_labeling
import seqeval.scheme
from sklearn.exceptions import UndefinedMetricWarning
from support.samples import random_tags

from spanscore import InputError, SpanscoreWarning
from spanscore.seqeval import metrics, scheme

pytestmark = pytest.mark.filterwarnings("ignore")
MODULES = ("metrics.sequence_labeling", "metrics.v1", "scheme", "reporters")
SCHEMES = ("IOB1", "IOB2", "IOE1", "IOE2", "IOBES", "BILOU")
AVERAGES = (None, "micro", "macro", "weighted")


def both(module):
    return [
        importlib.import_module(f"{root}.{module}") for root in ("spanscore.seqeval", "seqeval")
    ]


def well_formed(generator, name, lengths, types=("A", "B-c")):
    rows = []
    for length in lengths:
        runs = []
        while (left := length - sum(size for _, size in runs)) > 0:
            runs.append((generator.choice([None, *types]), generator.randint(1, min(left, 3))))
        rows.append([])
        for index, (kind, size) in enumerate(runs):
            follows = index and runs[index - 1][0] == kind
            letters = {
                "IOB1": "IB"[bool(follows)] + "I" * (size - 1),
                "IOB2": "B" + "I" * (size - 1),
                "IOE2": "I" * (size - 1) + "E",
                "IOBES": "S" if size == 1 else "B" + "I" * (size - 2) + "E",
                "BILOU": "U" if size == 1 else "B" + "I" * (size - 2) + "L",
            }[name]
            rows[-1] += [f"{letter}-{kind}" if kind else "O" for letter in letters]
    return rows


def respelt(rows, suffix, delimiter="-"):
    def spell(tag):
        return delimiter.join((tag[2:], tag[0]) if suffix else (tag[0], tag[2:]))

    return [[tag if tag == "O" else spell(tag) for tag in row] for row in rows]


def assert_same(ours, theirs):
    for found, expected in zip(ours, theirs, strict=True):
        assert np.shape(found) == np.shape(expected)
        assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("module", MODULES)
def test_every_public_name_takes_the_same_arguments(module):
    ours, theirs = both(module)
    for name, item in vars(theirs).items():
        if getattr(item, "__module__", None) != theirs.__name__ or name.startswith("_"):
            continue
        our_item = getattr(ours, name)
        if inspect.isclass(item):
            assert not [m for m in vars(item) if m[0] != "_" and not hasattr(our_item, m)]
        for parameter in inspect.signature(item).parameters.values():
            if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
                found = inspect.signature(our_item).parameters[parameter.name]
                assert (found.kind, found.default) == (parameter.kind, parameter.default), name


@pytest.mark.parametrize("suffix", [False, True])
@pytest.mark.parametrize("letters", ["BI", "IE", "BIES"])
def test_get_entities(letters, suffix):
    ours, theirs = both("metrics.sequence_labeling")
    generator = random.Random(0)
    lengths = [generator.randint(0, 9) for _ in range(60)]
    rows = respelt(random_tags(generator, lengths, letters, ("A", "two-parts")), suffix)
    untyped = [tag[-1 if suffix else 0] for row in rows for tag in row]
    for tags in (rows, *rows, untyped, [], [[]]):
        assert ours.get_entities(tags, suffix) == theirs.get_entities(tags, suffix)
    assert {type(part) for found in ours.get_entities(rows, suffix) for part in found} == {str, int}


def test_chunk_helpers():
    ours, theirs = both("metrics.sequence_labeling")
    for before, letter, name in itertools.product("BIESO.", "BIESO.", "AB"):
        as_bilou = [{"E": "L", "S": "U"}.get(mark, mark) for mark in (before, letter)]
        for function in ("start_of_chunk", "end_of_chunk"):
            expected = getattr(theirs, function)(before, letter, "A", name)
            assert getattr(ours, function)(before, letter, "A", name) is expected
            assert getattr(ours, function)(*as_bilou, "A", name) is expected
    assert ours.get_entities(["U-A", "B-A", "L-A"]) == [("A", 0, 0), ("A", 1, 2)]
    assert ours.get_entities(np.array(["ORG", "ORG", "PER", "O"])) == [("ORG", 0, 1), ("PER", 2, 2)]
    with pytest.raises(InputError, match="padding"):
        ours.get_entities(["B-A", "[PAD]"])


@pytest.mark.parametrize("name", [None, "IOB1", "IOB2", "IOE2", "IOBES", "BILOU"])
@pytest.mark.parametrize("zero_division", ["warn", 1])
def test_precision_recall_fscore_support(name, zero_division):
    ours, theirs = both("metrics.v1" if name else "metrics.sequence_labeling")
    generator = random.Random(1)
    lengths = [generator.randint(1, 5) for _ in range(40)]
    gold, predicted = (well_formed(generator, name or "IOB2", lengths, ("A", t)) for t in "GP")
    our_options, other = ({"scheme": getattr(m, name)} if name else {} for m in both("scheme"))
    for average, beta in itertools.product(AVERAGES, (0, 0.5, 1, 2, np.inf)):
        shared = {"average": average, "beta": beta, "zero_division": zero_division}
        assert_same(
            ours.precision_recall_fscore_support(gold, predicted, **shared, **our_options),
            theirs.precision_recall_fscore_support(gold, predicted, **shared, **other),
        )
    if name:
        assert ours.unique_labels(gold, predicted, **our_options) == ["A", "G", "P"]
        for shared in ({"digits": 3}, {"output_dict": True}):
            expected = theirs.classification_report(gold, predicted, **shared, **other)
            assert ours.classification_report(gold, predicted, **shared, **our_options) == expected
        given = {"entities_pred": scheme.Entities(gold, **our_options), "average": "micro"}
        assert ours.precision_recall_fscore_support(gold, predicted, **given, **our_options)[2] == 1
    with pytest.raises(ValueError, match="beta"):
        ours.precision_recall_fscore_support(gold, predicted, beta=-1, **our_options)


def test_check_consistent_length():
    for module in both("metrics.v1"):
        assert module.check_consistent_length([["O"]], [["B-A"]]) is None
        with pytest.raises(TypeError):
            module.check_consistent_length(["O"], ["O"])
        with pytest.raises(ValueError, match=r"sentence 0|inconsistent"):
            module.check_consistent_length([["O"]], [["O", "O"]])


@pytest.mark.parametrize("name", ["IOB1", "IOB2", "IOE2", "IOBES", "BILOU"])
@pytest.mark.parametrize(("suffix", "delimiter"), [(False, "-"), (True, "-"), (True, "+")])
def test_entities_and_tokens(name, suffix, delimiter):
    generator = random.Random(2)
    rows = well_formed(generator, name, [generator.randint(0, 8) for _ in range(30)])
    rows = respelt(rows, suffix, delimiter)
    found = []
    for module in both("scheme"):
        reading = (getattr(module, name), suffix, delimiter)
        entities = module.Entities(rows, *reading)
        tokens = [module.Tokens(row, *reading, sent_id=7) for row in rows]
        found.append(
            (
                repr(entities.entities),
                entities.unique_tags,
                {entity.to_tuple() for entity in entities.filter("A")},
                repr([(sentence.entities, sentence.extended_tokens) for sentence in tokens]),
                [
                    (token.prefix.name, token.tag)
                    for sentence in tokens
                    for token in sentence.tokens
                ],
                module.Entities([], *reading).entities,
            )
        )
    assert found[0] == found[1]


@pytest.mark.parametrize("name", SCHEMES)
def test_one_sentence_is_read_as_in_a_corpus_even_if_ill_formed(name):
    kind, generator = getattr(scheme, name), random.Random(3)
    letters = [key for key in "IBESUL" if scheme.Prefixes[key] in kind.allowed_prefix]
    tags = ["O", "O", *(f"{letter}-{label}" for letter in letters for label in "AB")]
    rows = [generator.choices(tags, k=8) for _ in range(60)]
    alone = [scheme.Tokens(row, kind, sent_id=n).entities for n, row in enumerate(rows)]
    assert alone == scheme.Entities(rows, kind).entities


def test_entities_refuse_other_letters_and_keep_valid_ioe1():
    with pytest.raises(InputError, match="IOB2 does not use"):
        scheme.Tokens(["B-A", "E-A"], scheme.IOB2).entities  # noqa: B018
    found = scheme.Tokens(["E-A", "I-A"], scheme.IOE1).entities
    assert set(found) == {scheme.Entity(None, 0, 1, "A"), scheme.Entity(None, 1, 2, "A")}


@pytest.mark.parametrize("name", SCHEMES)
def test_token_transitions(name):
    def answers(kind):
        tokens = [kind(f"{letter}-{label}") for letter in "IOBESUL" for label in "AB"]
        steps = [
            (token.is_start(before), token.is_inside(before), token.is_end(before))
            for before, token in itertools.product(tokens, tokens)
        ]
        return steps, kind.allowed_prefix.value, [outcome(token.is_valid) for token in tokens]

    ours, theirs = (answers(getattr(module, name)) for module in both("scheme"))
    assert ours == theirs


def outcome(function, *arguments):
    try:
        result = function(*arguments)
    except ValueError:
        return "refused"
    return getattr(result, "__name__", result)


def test_auto_detect():
    for size in range(9):
        for letters in itertools.combinations("IOBESULX", size):
            rows = [[letter if letter == "O" else f"{letter}-A"] for letter in letters]
            expected = outcome(seqeval.scheme.auto_detect, rows)
            assert outcome(scheme.auto_detect, rows) == expected
            assert outcome(scheme.auto_detect, respelt(rows, True), True) == expected


def test_a_scheme_that_a_program_defines():
    generator = random.Random(3)
    gold, predicted = (random_tags(generator, [6] * 40, "BI", ("A", "B")) for _ in range(2))
    reports = []
    for module, functions in zip(both("scheme"), both("metrics"), strict=True):

        class IOB2(module.IOB2):  # a mention may also start with I
            start_patterns = module.IOB2.start_patterns | module.IOB1.start_patterns

        reports.append(functions.classification_report(gold, predicted, mode="strict", scheme=IOB2))
    assert reports[0] == reports[1] != metrics.classification_report(gold, predicted, mode="strict")


@pytest.mark.parametrize("name", ["DictReporter", "StringReporter"])
@pytest.mark.parametrize("arguments", [{}, {"width": 14, "digits": 2}])
def test_reporters(name, arguments):
    ours, theirs = (getattr(module, name)(**arguments) for module in both("reporters"))
    for reporter in (ours, theirs):
        reporter.write("PER", 0.5, 1 / 3, np.float64(0.4), np.int64(3))
        reporter.write_blank()
        reporter.write("micro avg", 1, 0, 0, 12345678901)
    assert ours.report() == theirs.report()


def undefined(function, *sides, **arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(*sides, **arguments)
    texts = [str(w.message) for w in caught if issubclass(w.category, UndefinedMetricWarning)]
    return {text.partition(" The types")[0] for text in texts}


def test_warns_where_seqeval_does():
    ours, theirs = both("metrics.sequence_labeling")
    rows = [["O", "O"], ["B-A", "O"], ["O", "B-B"], ["B-A", "B-B"]]
    functions = ("f1_score", "precision_score", "recall_score", "precision_recall_fscore_support")
    for gold, predicted in itertools.product(rows, rows):
        sides = [gold], [predicted]
        for name, average in itertools.product(functions, AVERAGES):
            expected = undefined(getattr(theirs, name), *sides, average=average)
            assert undefined(getattr(ours, name), *sides, average=average) == expected
            assert not undefined(getattr(ours, name), *sides, average=average, zero_division=0)
        found, expected = (
            {
                text.split()[0]
                for text in undefined(m.classification_report, *sides, output_dict=True)
            }
            for m in (ours, theirs)
        )
        assert found == expected


@pytest.mark.parametrize("category", [UndefinedMetricWarning, SpanscoreWarning])
def test_either_filter_catches_the_warning(category):
    with pytest.warns(category, match="The types: B") as caught:
        metrics.precision_score([["B-A", "B-B"]], [["B-A", "O"]], average="macro")
    assert caught[0].filename == __file__
    assert isinstance(pickle.loads(pickle.dumps(caught[0].message)), category)


def test_scikit_learn_is_optional_and_imported_only_for_a_warning():
    code = """
import sys, warnings
from spanscore import SpanscoreWarning
from spanscore.seqeval.metrics import precision_score
precision_score([["B-A"]], [["B-A"]])
assert "sklearn" not in sys.modules
sys.modules["sklearn"] = None
with warnings.catch_warnings(record=True) as caught:
    precision_score([["B-A"]], [["O"]])
assert [w.category for w in caught] == [SpanscoreWarning]
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
