"""Each target feeds bytes to one parser. Only InputError may come out.

Hypothesis drives them in the tests, and atheris at length:
    PYTHONPATH=tests python -m support.fuzz_targets columns -max_total_time=300
"""

import contextlib
import json
import sys
import tempfile
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

if __name__ == "__main__":
    import atheris

    instrumented = atheris.instrument_imports(include=["spanscore"])
else:
    instrumented = contextlib.nullcontext()

with instrumented:
    from spanscore import InputError, score_generated
    from spanscore.annotation.corpus import Corpus
    from spanscore.corpora.builtin.declared import TOKEN_TAB_TAG as LAYOUT
    from spanscore.data import patch
    from spanscore.formats.files import read_file, read_fixed_columns, read_whole
    from spanscore.formats.infer.planning import complete, recognise
    from spanscore.formats.plan import References
    from spanscore.formats.reading import ReadOptions
    from spanscore.formats.standoff.ace import AceSelection, parse_ace
    from spanscore.formats.writing import write_corpus
    from spanscore.generated import (
        syntax,
    )

from support import ace_documents, layout_samples, tool_samples

SEPARATOR = b"\x01"
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)


def saved(name, data):
    (FOLDER / name).write_bytes(data)
    return FOLDER / name


def check(corpus):
    """What was read is consistent, and reads back equal from what is written."""
    rows = corpus.sentences()
    if corpus.words is None:
        return
    assert all(0 <= s.start < s.end <= len(row.tokens) for row in rows for s in row.spans)
    name = ("copy.jsonl", "copy.conll", "copy.csv")[len(rows[0].tokens) % 3]
    write_corpus(corpus, FOLDER / name)
    again = Corpus.join(list(read_file(FOLDER / name, ReadOptions()))).sentences()
    assert [(row.tokens, row.spans) for row in again] == [(row.tokens, row.spans) for row in rows]


def columns(data, name="data"):
    plan = recognise(saved(name, data), ReadOptions(), ("references", "predictions")[len(data) % 2])
    check(read_whole(replace(plan, paired=len(data) % 5 == 0)))


def sheets(data):
    """As predictions beside references of the same file, so that every choice of column is tried."""
    path = saved("sheet", data)
    gold = complete(recognise(path, ReadOptions(keeps_fields=True)))
    corpus = read_whole(gold)
    plan = recognise(path, ReadOptions(alternative_tags="all"), "predictions")
    check(read_whole(replace(plan, references=References(lambda: corpus, gold))))


def _named(data, name):
    options = ReadOptions(input_format=name, keeps_fields=len(data) % 2)
    check(Corpus.join(list(read_file(saved(name, data), options))))


def conllu(data):
    _named(data, "conllu")


def hipe(data):
    _named(data, "hipe")


def webanno(data):
    _named(data, "webanno")


def json_records(data):
    columns(data, "data.jsonl")


def tool_exports(data):
    columns(data)


def other_layouts(data):
    columns(data)


def mention_rows(data):
    """As predictions beside references of each kind, since each lends its text in its own way."""
    content = _MENTIONS_BESIDE[len(data) % len(_MENTIONS_BESIDE)]
    gold = recognise(saved("gold", content.encode()), ReadOptions())
    options = ReadOptions(input_format="mention-rows", keeps_fields=True)
    plan = recognise(saved("rows", data), options, "predictions")
    read_whole(replace(plan, references=References(lambda: read_whole(gold), gold)))
    read_whole(recognise(plan.file.path, options))


def patching(data):
    """Whatever is read takes a review that gives its first sentence one mention of a new type."""
    path = saved("unpatched", data)
    text = read_whole(recognise(path, ReadOptions())).spelt()[0][0]
    review = {"sentence": 0, "text": text, "label": [[0, len(text), "NEW"]]}
    patch(
        path, saved("review", json.dumps(review).encode()), out=FOLDER / "patched", overwrite=True
    )


def expressions(data):
    expression, _, content = data.partition(SEPARATOR)
    options = ReadOptions(select=expression.decode(errors="ignore"))
    check(Corpus.join(list(read_file(saved("selected.json", content), options))))


def klue(data):
    check(Corpus.join(list(read_fixed_columns(saved("klue", data), LAYOUT))))


def brat(data):
    text, _, annotation = data.partition(SEPARATOR)
    saved("a.txt", text)
    check(
        Corpus.join(
            list(read_file(saved("a.ann", annotation), ReadOptions(cover_gaps=len(data) % 2)))
        )
    )


def ace(data):
    sgm, _, apf = data.decode(errors="ignore").partition(SEPARATOR.decode())
    selection = AceSelection(nested=len(data) % 2, per_character=len(data) % 3 == 0)
    if sentences := parse_ace(sgm, apf, "d", selection, Counter()):
        check(Corpus.from_sentences("d", sentences))


def markup(data):
    sentence, _, output = data.decode(errors="ignore").partition(SEPARATOR.decode())
    tokens = sentence.split(" ")
    for output_format in syntax.OUTPUT_FORMATS:
        try:
            score_generated(
                references=[["B-A"] * len(tokens)],
                predictions=[output],
                tokens=[tokens],
                output_format=output_format,
                match="overlap",
            )
        except InputError as error:
            raise AssertionError("no output may be refused") from error


_MENTIONS_BESIDE = (
    layout_samples.ROWS,
    "doc_id,start,end,label\na,0,2,X\n",
    "# newdoc id = a\n# id = b\nNela B-X\nVarga O\n\n# id = c\nsang O\n",
)
_SGM = ace_documents.plain("Al &amp; Bo met.")
SEEDS = {
    columns: [
        b"-DOCSTART- O\n\n# id a1\nAda B-PER B-PER\n#a O I-PER\n\nb I-X O\n",
        b"# newdoc\n1\ta\tB-X\t-\n2\t \tO\t-\n\n1\t#\tO\t-\n",
        b'sentence_id,token,gold,pred\n1,"a,",B-X,O\n1,"""",O,O\n2,b,O,O\n',
    ],
    sheets: [
        b'token\tnote\ttag\n"a\tb"\t"c\n""d"""\tB-X\n"\t\tO\n',
        b'doc_id,sentence_id,token,label,bert,note\nd,1,a,B-X,O,"b\nc"\n,,",",O,O,\ne,1,b,I-X,B-Y,\n',
        b"a\tB-X\tO\tO\nb\tI-X\tB-Y\tO\n\nc\tB-X\tO\n",
        b"id,tokens,tags\n1,\"['a' 'b'\n 'c']\",\"['O', 'B-X', 'O']\"\n2,d,O\n",
        b'id,text,label\n1,a bc,"[(0, 1, \'X\')]"\n2,d,"[{""start"": 0, ""end"": 1, ""label"": ""Y""}]"\n',
        b"# k = v\n1 a N B-NP B-X y\n2 b V B-VP O\n1 c N B-NP B-X,B-Y\n",
    ],
    conllu: [
        b"# sent_id = 1\n1-2\tab\t_\t_\t_\t_\t_\t_\t_\tner=S-X\n1\ta\t_\t_\t_\t_\t0\t_\t_\t_\n"
        b"2\tb\t_\t_\t_\t_\t1\t_\t_\tA=b\n2.1\tc\t_\t_\t_\t_\t_\t_\t_\t_\n\n",
        b"# global.columns = ID FORM MISC\n1\ta\tNE=X_1-Y_2\n2\tb\tNE=X_1\n",
    ],
    hipe: [
        b"TOKEN\tNE-COARSE-LIT\tNE-NESTED\n# document_id = d\na\tB-x\tO\n\n#\tI-X\tB-y\nb\t_\t_\n"
    ],
    webanno: [
        b"#FORMAT=WebAnno TSV 3.3\n#T_SP=a.NamedEntity|value\n\n#Sentence.id=s\n#Text=a bc\n"
        b"1-1\t0-1\ta\tX[1]|*\n1-2\t2-4\tbc\t_\n1-2.1\t2-3\tb\tX[1]\n\n2-1\t5-6\t\\_\tY\\|\n"
    ],
    json_records: [
        b'{"id":1,"tokens":["a","b"],"tags":["B-X","O"],"predictions":[[0,1,"X"]]}\n' * 2,
        b'[{"text":"ab c","tokens":["ab","c"],"entities":[{"start":0,"end":2,"label":"X","text":"ab"}]}]',
        b'{"tokens":["a","b"],"spans":[[0,1,"X"]],"ner_tags":[1,0]}\n{"tokens":["a"],"spans":[],"ner_tags":["O"]}',
        b'{"doc_key":"d","sentences":[["a"],["b"]],"ner":[[],[[1,1,"X"]]]}',
        b'{"tokens":["a"],"references":[],"spans":[],"unplaced":[{"label":"X","touches":[0,1]}]}',
    ],
    expressions: [
        b"d[].{text: t, spans: spread(m[].{start: a, end: add(a, n)}, {label: k})}\x01"
        b'{"d": [{"t": "Al Bo", "k": "X", "m": [{"a": 0, "n": 2}]}]}',
        b'r.tags\x01{"r": {"tags": ["B-X", "O"]}}\n{"r": {"tags": []}}\n',
    ],
    tool_exports: tool_samples.FILES,
    other_layouts: layout_samples.FILES,
    mention_rows: [
        layout_samples.ROWS.encode(),
        b'File,Line,spans,type,score\na,0,"0-1,3-4",X,0.5\na,1,0~2,Y,\n',
        b"id\tstart_token\tlength\tlabel\tannotator\nb\t0\t1\tX\tu\nc\t0\t1\tX\tv\n",
        b'{"doc_id": "a", "start": 0, "end": 4, "text": "Nela", "type": "X"}\n' * 2,
    ],
    klue: ["## a : b\tc\n## id-1\t<가:PS>\n가\tB-PS\n \tI-PS\n#\tO\n\n".encode()],
    brat: [b"Al Bo\r\nmet.\x01T1\tX 0 2;3 5\tAl Bo\nT2\tY 7 9\tme\nR1\ta b\n"],
    ace: [
        f"{_SGM}\x01{ace_documents.annotation(_SGM, [('PER', 'NAM', 'Al &amp; Bo', 'Bo', 0)])}".encode()
    ],
    markup: [
        b'a # b a @@\x01<think></think>A @@ a # ## <entity type="A">b &amp;</entity> [{"text": "a", "type": "A"}] A@@a###'
    ],
}
SEEDS[patching] = [*SEEDS[columns], *SEEDS[sheets], *SEEDS[hipe], *SEEDS[json_records]]


def attempt(target, data):
    with warnings.catch_warnings(), contextlib.suppress(InputError):
        warnings.simplefilter("ignore")
        target(data)


if __name__ == "__main__":
    chosen = globals()[sys.argv.pop(1)]
    (FOLDER / "seeds").mkdir()
    for number, seed in enumerate(SEEDS[chosen]):
        saved(f"seeds/{number}", seed)
    atheris.Setup([*sys.argv, str(FOLDER / "seeds")], lambda data: attempt(chosen, data))
    atheris.Fuzz()
