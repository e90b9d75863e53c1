"""A run folder against references from elsewhere."""

from support.samples import json_lines, write

import spanscore

ROW = {"tokens": ["Ada", "saw", "The", "Hague"], "ner_tags": ["B-PER", "O", "B-LOC", "I-LOC"]}
OTHER = ["B-PER", "O", "O", "B-LOC"]
DOUBT = "read other references"


def test_a_file_that_the_run_read_otherwise_is_doubted(cli):
    write("gold.jsonl", json_lines([ROW | {"other": OTHER}]))
    spanscore.run(lambda sentences: [OTHER], "gold.jsonl", out="run", tag_column="other")
    for flags in ([], ["--match", "overlap"]):
        assert DOUBT in cli("score", "gold.jsonl", "run", "--json", *flags).json["doubts"][0]
    again = cli("score", "gold.jsonl", "run", "--json", "--tag-column", "other")
    assert (again.counts, DOUBT in again.err) == ((2, 0, 0), False)
    write("gold.jsonl", json_lines([ROW]))  # corrected references are no cause for doubt
    assert DOUBT not in cli("score", "gold.jsonl", "run").err
