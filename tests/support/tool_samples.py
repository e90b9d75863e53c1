"""A small file of each tool's format, as seeds for fuzzing."""

import json

TEXT = "🎉 Al Bo met"
_REGION = {"start": 2, "end": 7, "text": "Al Bo", "labels": ["X"]}
_RESULT = [{"value": _REGION, "from_name": "label", "to_name": "text", "type": "labels"}]
_MENTION = {
    "infons": {"type": "X"},
    "text": "Al Bo",
    "locations": [{"offset": 2, "length": 2}, {"offset": 5, "length": 2}],
}
_TOKENS = [{"id": 0, "start": 0, "end": 2}, {"id": 1, "start": 3, "end": 5}]

RECORDS = {
    "label-studio": {"id": 1, "data": {"text": TEXT}, "annotations": [{"completed_by": 1, "result": _RESULT}], "predictions": [{"score": 0.5, "result": _RESULT}]},
    "label-studio min": {"id": 1, "text": TEXT, "label": [_REGION], "annotator": 1, "annotation_id": 1},
    "spacy": {"text": "Al Bo", "ents": [{"start": 0, "end": 2, "label": "X"}], "tokens": _TOKENS, "spans": {"sc": []}},
    "presidio": {"full_text": TEXT, "spans": [{"entity_type": "X", "entity_value": "Al", "start_position": 3, "end_position": 5}], "meta": {"a": 1}},
    "bioc": {"documents": [{"id": "d", "passages": [{"offset": 0, "infons": {}, "text": TEXT, "sentences": [], "annotations": [_MENTION]}]}]},
    "pubannotation": {"text": TEXT, "sourceid": "1", "denotations": [{"id": "a", "span": {"begin": 2, "end": 4}, "obj": "_FRAGMENT"}, {"id": "b", "span": {"begin": 5, "end": 7}, "obj": "X"}], "relations": [{"pred": "_lexicallyChainedTo", "subj": "b", "obj": "a"}]},
    "cluener": {"text": TEXT, "label": {"X": {"Al": [[2, 3]]}}},
    "w2ner": {"sentence": ["Al", "Bo"], "ner": [{"index": [0, 1], "type": "X"}]},
    "json": {"id": 1, "tokens": ["Al", "Bo"], "tags": "B-X O", "result": {"spans": [{"span": {"begin": 0, "end": 1}, "type": "X", "word": "al", "score": 0.5}]}},
    "json spans": {"text": "Al Bo", "tokens": ["Al", "Bo"], "spans": [[0, 2, "X"], [3, 5, "X"]], "ner_tags": ["B-X", "B-X"]},
    "json documents": {"doc_key": "d", "sentences": [["a"], ["b"]], "ner": [[], [[1, 1, "X"]]]},
}  # fmt: skip
FILES = [
    *(json.dumps([record]).encode() for record in RECORDS.values() if "tokens" not in record),
    b'annotation_id,annotator,id,label,text\n1,1,1,"[{""start"": 0, ""end"": 2, ""labels"": [""X""]}]",Al met\n2,1,2,,Rain\n',
    b"1|t|Al Bo\n1|a|met Cy\n1\t0\t5\tAl Bo\tX\t-\n1\t10\t12\tCy\tX\n1\tCID\ta\tb\n",
    b'<collection><document><id>d</id><passage><offset>4</offset><text>Al met</text><annotation><infon key="type">X</infon><location offset="4" length="2"/><text>Al</text></annotation></passage></document></collection>',
]
