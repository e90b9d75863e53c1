"""Files with several columns of tags: the right one is read, and a doubt is said."""

import pytest
from support.samples import write

WORDS = ["the", "keeper", "of", "Elm", "met", "Osmo"]
COLUMNS = {
    "word": WORDS,
    "index": list("123456"),
    "pos": ["DT", "NN", "IN", "NNP", "VBD", "NNP"],
    "chunk": ["B-NP", "I-NP", "B-PP", "B-NP", "B-VP", "B-NP"],
    "gold": ["B-PER", "I-PER", "I-PER", "I-PER", "O", "B-PER"],
    "inner": ["O", "O", "O", "B-LOC", "O", "O"],
    "inmost": ["O", "O", "O", "B-LOC", "O", "B-PER"],
    "around": ["B-PER", "I-PER", "I-PER", "I-PER", "O", "O"],
    "model": ["O", "O", "O", "O", "O", "B-PER"],
    "rival": ["B-PER", "I-PER", "O", "O", "O", "B-PER"],
    "fine": ["B-job", "I-job", "I-job", "I-job", "O", "B-name"],
    "poorfine": ["O", "O", "O", "O", "O", "B-name"],
    "blanks": ["", "", "", "", "", "B-PER"],
    "letters": list("OOOOOB"),
    "types": ["", "", "", "", "", "PER"],
    "none": ["O"] * 6,
}


def table(spec, separator="\t"):
    """`word gold` has no header, and `token=word label=gold` has one."""
    names, keys = zip(*(part.rpartition("=")[::2] for part in spec.split()), strict=True)
    rows = [names] * any(names) + list(zip(*map(COLUMNS.get, keys), strict=True))
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("spec", "mentions", "warns"),
    [
        ("index word pos chunk gold", 2, False),
        ("index word pos chunk none", 0, False),
        ("word pos gold chunk", 2, False),
        ("word pos chunk", 5, True),
        ("index word gold inner", 2, False),
        ("index word none inner", 0, True),
        ("index word gold fine", 2, True),
        ("word gold inner none", 3, False),
        ("word inmost around none none", 3, False),
        ("word gold none none", 2, False),
        ("word gold inner", 3, True),
        ("word gold fine", 2, True),
        ("token=word pred=model", 1, True),
        ("token=word iob=letters type=types", 1, True),
        ("word gold model", 1, True),
        ("token=word ner_tags=gold fine_ner_tags=poorfine", 2, True),
        ("token=word gold_a=gold gold_b=model", 2, True),
        ("token=word label=gold bert=model", 2, False),
        ("token=word first=gold second=inner third=none", 3, False),
    ],
)
def test_references(cli, spec, mentions, warns):
    outcome = cli("data", "stats", write("data", table(spec)), "--json")
    assert (outcome.json["mentions"], "warning" in outcome.err) == (mentions, warns)
    assert "--tag-column" in outcome.err or not warns


ALL, HALF, NOTHING = (2, 0, 0), (1, 0, 1), (0, 0, 2)


@pytest.mark.parametrize(
    ("gold", "predicted", "flag", "counts", "warns"),
    [
        ("word gold", "word gold model", None, HALF, False),
        ("word gold", "word gold none", None, NOTHING, False),
        ("word gold", "word pos chunk gold model", None, HALF, False),
        ("word gold", "index word pos chunk gold model", None, HALF, False),
        ("word gold", "word gold rival model", None, HALF, True),
        ("word gold", "word gold none none", None, NOTHING, True),
        ("word gold", "word none gold", None, ALL, True),
        ("word gold", "index word gold model", None, ALL, True),
        ("index word gold", "index word gold model", None, HALF, False),
        ("index word gold", "index word gold none", None, NOTHING, False),
        ("index word gold inner", "index word gold inner model none", None, HALF, False),
        ("word gold inner none", "word gold inner none none", None, (0, 0, 3), True),
        ("word gold", "word model none none", None, HALF, True),
        ("word gold", "word model poorfine", None, HALF, True),
        ("word gold", "token=word ner_tag=model extra=none", None, HALF, True),
        ("word gold", "token=word ner_tag=gold extra=none", None, NOTHING, True),
        ("word gold", "token=word bert=model ner=gold", None, HALF, False),
        ("word gold", "token=word bert=model expected=gold", None, HALF, False),
        ("word gold", "token=word gold=gold model_b=model", None, HALF, False),
        ("word gold inner none", "word gold none none", None, (2, 0, 1), False),
        ("word gold inner none", "word model inner none", None, (2, 0, 1), False),
        ("word gold inner none", "word gold inner none", None, (3, 0, 0), False),
        ("index word gold inner", "index word gold inner", None, ALL, False),
        ("index word gold inner", "index word gold none", "4", (0, 0, 1), False),
        ("index word gold inner", "index word model inner", "3,4", (2, 0, 1), False),
        ("word gold fine", "word model fine", "2", HALF, False),
        ("word gold fine", "word gold poorfine", "3", HALF, False),
        ("word gold model", "word gold model", "2", HALF, True),
        ("word gold", "word gold model", "2", HALF, False),
        ("token=word a=gold b=fine", "token=word b=poorfine a=gold", "b", HALF, False),
        ("token=word gold=gold x=none", "token=word gold=gold x=none", "gold", NOTHING, False),
    ],
)
def test_predictions(cli, gold, predicted, flag, counts, warns):
    write("gold", table(gold)), write("predicted", table(predicted))
    outcome = cli("score", "gold", "predicted", "--json", *(["--tag-column", flag] * bool(flag)))
    assert (outcome.counts, "warning" in outcome.err) == (counts, warns), outcome.err
    assert "--prediction-column" in outcome.err or not warns


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ("word model gold", "--prediction-column"),
        ("token=word label=gold bert=blanks", "line 2: ''"),
        ("token=word gold=gold pred=blanks", "line 2: ''"),
        ("token=word pred_a=model pred_b=rival", "pred_a, pred_b"),
    ],
)
@pytest.mark.parametrize("separator", ["\t", ","])
def test_predictions_that_are_refused(cli, predicted, message, separator):
    write("gold", table("word gold")), write("predicted", table(predicted, separator))
    assert message in cli("score", "gold", "predicted", status=2).err


def test_both_sides_in_one_file(cli):
    assert (
        "one column of entity tags"
        in cli("score", write("a", table("word chunk gold")), status=2).err
    )
    assert cli("score", write("a", table("index word chunk gold model")), "--json").counts == HALF
    assert cli("score", write("a", table("word pos chunk chunk")), "--json").counts == (5, 0, 0)
    write("a", table("word gold rival model"))
    assert "3 columns of tags" in cli("score", "a").err
    assert cli("score", "a", "--tag-column", 2, "--prediction-column", 4, "--json").counts == HALF
    write("a", table("token=word gold=gold bert=rival model_b=model pred_e=none", ","))
    assert "model_b, pred_e" in cli("score", "a", status=2).err
    assert cli("score", "a", "--prediction-column", "model_b", "--json").counts == HALF


def test_a_flag_that_the_data_cannot_use_is_not_moved_silently(cli):
    cli("data", "convert", "demo", "demo.conll")
    assert "--prediction-column" in cli("score", "demo", "demo.conll", "--tag-column", 2).err


def test_a_sparse_layer_is_found_anywhere_in_the_file(cli):
    flat = table("word gold none none") + "\n"
    write("a", flat * 500 + table("word gold inner none") + "\n" + table("word gold inner"))
    assert cli("data", "stats", "a", "--json").json["mentions"] == 2 * 500 + 3 + 3
    write("a", (table("word gold none") + "\n") * 500 + table("word gold inner none none"))
    assert cli("data", "stats", "a", "--json").json["mentions"] == 2 * 500 + 3


def test_types_with_spaces(cli):
    write("a", "Port B-Sea port B-Sea port\nElm I-Sea port O\nfell O B-Level 2\nhere O O\n")
    result = cli("score", "a", "--json")
    assert (result.counts, sorted(result.json["per_type"])) == ((0, 2, 1), ["Level 2", "Sea port"])
    write("a", "Ann B-PER\nmet O\nBo B-PER unsure\n")
    assert "'B-PER unsure' is read as one tag" in cli("data", "stats", "a").err


@pytest.mark.parametrize("between", [",", "|", "; "])
def test_alternative_tags(cli, between):
    write("a", "Birch\tB-ORG,B-LOC\nMills\tI-ORG,O\nhired\tO\n".replace(",", between))
    outcome = cli("data", "stats", "a", "--json")
    assert outcome.json["types"] == {"ORG": 1}
    assert "a, line 1" in outcome.err
    assert "--alternative-tags" in outcome.err
    for choice, types in (("last", {"LOC": 1}), ("all", {"LOC": 1, "ORG": 1})):
        outcome = cli("data", "stats", "a", "--json", "--alternative-tags", choice)
        assert (outcome.json["types"], outcome.err) == (types, "")


def test_a_slash_in_a_type_is_no_alternative(cli):
    outcome = cli("data", "stats", write("a", "A1\tB-road/railway/Other\n"), "--json")
    assert (outcome.json["types"], outcome.err) == ({"road/railway/Other": 1}, "")


@pytest.mark.parametrize("special", ["[SEP]", "X", "<pad>"])
def test_a_special_tag_is_ignored_only_in_the_references(cli, special):
    write("a", f"Ann B-PER B-PER\n##a {special} O\nran O {special}\n")
    refusal = cli("score", "a", "--ignore", special, status=2).err
    assert f"line 3: {special!r}" in refusal
    assert "--ignore" not in refusal


def test_predictions_that_close_no_mention(cli):
    write("a", "Mira U-PER B-PER\nPort B-LOC B-LOC\nElm L-LOC I-LOC\n")
    assert "warning" not in cli("score", "a").err
    assert "--scheme BILOU" in cli("score", "a", "--repair", "discard").err
    assert cli("score", "a", "--repair", "discard", "--scheme", "BILOU", "--json").counts == NOTHING
