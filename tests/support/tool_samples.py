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
_SPAN = {"start": 0, "end": 2, "label": "X"}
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
    "json verdicts": {"_input_hash": 1, "_annotator_id": "a", "_is_binary": True, "answer": "accept", "status": "Validated", "text": "Al Bo", "spans": [{"start": 0, "end": 2, "label": "X", "answer": "reject"}]},
    "run": {"id": "0", "tokens": ["Al"], "references": [_SPAN | {"end": 1}], "spans": [], "unplaced": [{"label": "X"}]},
    "flair": {"text": "Al Bo", "labels": [], "entities": [{"text": "Al", "start_pos": 0, "end_pos": 2, "labels": [{"value": "X", "confidence": 0.5}]}]},
    "stanza": [{"id": [1, 2], "text": "Al", "ner": "S-X"}, {"id": 1, "text": "A"}],
    "spark-nlp": {"text": "Al Bo", "chunk": [{"annotatorType": "chunk", "begin": 0, "end": 1, "result": "Al", "metadata": {"entity": "X"}}]},
    "rasa": {"rasa_nlu_data": {"common_examples": [{"text": "Al Bo", "entities": [{"start": 0, "end": 2, "entity": "X"}]}]}},
    "medcat": {"projects": [{"documents": [{"id": 1, "text": "Al Bo", "annotations": [{"start": 0, "end": 2, "cui": "X", "value": "Al", "killed": False}]}]}]},
    "dataturks": {"content": "Al Bo", "annotation": [{"label": ["X"], "points": [{"start": 0, "end": 1, "text": "Al"}]}]},
    "azure": {"text": TEXT, "entities": [{"text": "Al", "category": "X", "offset": 2, "length": 2, "confidenceScore": 0.5}]},
    "google": {"text": TEXT, "entities": [{"type": "X", "mentions": [{"text": {"content": "Al", "beginOffset": 5}}]}]},
    "aws": {"text": "Al Bo", "File": "a", "Line": 0, "Entities": [{"BeginOffset": 0, "EndOffset": 2, "Type": "X", "Score": 0.5}]},
    "argilla": {"text": "Al Bo", "q.responses": [[_SPAN]], "q.responses.users": ["a"], "q.responses.status": ["submitted"], "q.suggestion": [_SPAN]},
    "argilla nested": {"fields": {"text": "Al Bo"}, "responses": {"q": [{"value": [_SPAN], "user_id": "a"}]}, "suggestions": {"q": {"value": [_SPAN]}}},
    "tab": {"doc_id": "d", "text": "Al Bo", "annotations": {"a": {"entity_mentions": [_SPAN | {"identifier_type": "DIRECT"}]}}},
    "bigbio": {"passages": [{"text": ["Al Bo Cy"], "offsets": [[1, 9]]}], "entities": [{"type": "X", "text": ["Al", "Cy"], "offsets": [[1, 3], [7, 9]]}]},
}  # fmt: skip
FILES = [
    *(json.dumps([record]).encode() for record in RECORDS.values() if "tokens" not in record),
    b'annotation_id,annotator,id,label,text\n1,1,1,"[{""start"": 0, ""end"": 2, ""labels"": [""X""]}]",Al met\n2,1,2,,Rain\n',
    b"1|t|Al Bo\n1|a|met Cy\n1\t0\t5\tAl Bo\tX\t-\n1\t10\t12\tCy\tX\n1\tCID\ta\tb\n",
    b'<collection><document><id>d</id><passage><offset>4</offset><text>Al met</text><annotation><infon key="type">X</infon><location offset="4" length="2"/><text>Al</text></annotation></passage></document></collection>',
]
