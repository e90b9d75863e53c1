"""The same two sentences in each layout. `FILES` seed the fuzz tests too."""

SENTENCES = ["Nela Varga flew to Port Quill", "Orrin sang"]
MENTIONS = [("Nela Varga", "PER"), ("Port Quill", "LOC"), ("Orrin", "PER")]
TEXT = "\n".join(SENTENCES)

XMI = """<?xml version="1.0" encoding="UTF-8"?>
<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore"
 xmlns:type4="http:///de/tudarmstadt/ukp/dkpro/core/api/ner/type.ecore" xmi:version="2.0">
<type4:NamedEntity xmi:id="2" sofa="1" begin="0" end="10" value="PER"/>
<type4:NamedEntity xmi:id="3" sofa="1" begin="19" end="29" value="LOC"/>
<type4:NamedEntity xmi:id="4" sofa="1" begin="30" end="35" value="PER"/>
<type4:NamedEntity xmi:id="5" sofa="1" begin="11" end="15" value="DELETED"/>
<cas:Sofa xmi:id="1" sofaID="_InitialView" sofaString="Nela Varga flew to Port Quill&#10;Orrin sang"/>
<cas:View sofa="1" members="2 3 4"/>
</xmi:XMI>
"""
UIMA_JSON = """{"%FEATURE_STRUCTURES": {
"1": {"%TYPE": "uima.cas.Sofa", "sofaString": "Nela Varga flew to Port Quill\\nOrrin sang"},
"2": {"%TYPE": "a.api.ner.type.NamedEntity", "@sofa": 1, "end": 10, "value": "PER"},
"3": {"%TYPE": "a.api.ner.type.NamedEntity", "@sofa": 1, "begin": 19, "end": 29, "value": "LOC"},
"4": {"%TYPE": "a.api.ner.type.NamedEntity", "@sofa": 1, "begin": 30, "end": 35, "value": "PER"}},
"%VIEWS": {"_InitialView": {"%SOFA": 1, "%MEMBERS": [2, 3, 4]}}}
""".replace('"a.api', '"de.tudarmstadt.ukp.dkpro.core.api')
TEXT_AND_TAGS = f"""<?xml version="1.0" encoding="UTF-8" ?>
<Task>
<TEXT><![CDATA[{TEXT}]]></TEXT>
<TAGS>
<NAME id="P0" start="0" end="10" text="Nela Varga" TYPE="PER"/>
<LOC id="L0" spans="19~29" text="Port Quill"/>
<PER id="P1" spans="30~35" text="Orrin"/>
<LINK id="K0" fromID="P0" toID="L0"/>
</TAGS>
</Task>
"""
GATE = """<?xml version='1.0' encoding='UTF-8'?>
<GateDocument version="3">
<TextWithNodes><Node id="0"/>Nela Varga<Node id="10"/> flew to <Node id="19"/>Port Quill<Node id="29"/>
<Node id="30"/>Orrin<Node id="35"/> sang</TextWithNodes>
<AnnotationSet Name="Key">
<Annotation Id="1" Type="PER" StartNode="0" EndNode="10"/>
<Annotation Id="2" Type="LOC" StartNode="19" EndNode="29"/>
<Annotation Id="3" Type="PER" StartNode="30" EndNode="35"/>
</AnnotationSet>
<AnnotationSet Name="Original markups">
<Annotation Id="4" Type="paragraph" StartNode="0" EndNode="29"/>
</AnnotationSet>
</GateDocument>
"""
ENAMEX = """<DOC DOCNO="a">
<ENAMEX TYPE="PER">Nela Varga</ENAMEX> flew to <ENAMEX TYPE="LOC">Port Quill</ENAMEX>
<ENAMEX TYPE="PER">Orrin</ENAMEX> sang
</DOC>
"""
RASA = """---
version: "3.1"
nlu:
- intent: tell
  examples: |
    - [Nela Varga](PER) flew to [Port Quill]{"entity": "LOC", "value": "quill"}
    - [Orrin](PER:orrin) sang
- synonym: quill
  examples: |
    - Quill
"""
ROWS = """doc_id,text,start,end,mention,label
a,Nela Varga flew to Port Quill,0,10,Nela Varga,PER
a,Nela Varga flew to Port Quill,19,29,Port Quill,LOC
b,Orrin sang,0,5,Orrin,PER
"""
CONLL_2012 = """#begin document (x/1); part 000
x/1 0 0 Nela NNP (TOP(S(NP* - - - - (PER* (ARG0* (0
x/1 0 1 Varga NNP *) - - - - *) *) 0)
x/1 0 2 flew VBD (VP* fly 01 - - * (V*) -
x/1 0 3 to TO (PP* - - - - * * -
x/1 0 4 Port NNP (NP* - - - - (LOC* * -
x/1 0 5 Quill NNP *))))) - - - - *) * -

x/1 0 0 Orrin NNP (TOP(S(NP*) - - - - (PER) -
x/1 0 1 sang VBD (VP*))) - - - - * -

#end document
"""
BRACKETS = (
    "Nela\t(PER*\nVarga\t*)\nflew\t*\nto\t*\nPort\t(LOC*\nQuill\t*)\n\nOrrin\t(PER)\nsang\t*\n"
)
SLASHES = "Nela/B-PER Varga/I-PER flew/O to/O Port/B-LOC Quill/I-LOC\nOrrin/B-PER sang/O\n"
ATIS = (
    "BOS Nela Varga flew to Port Quill EOS\tO B-PER I-PER O O B-LOC I-LOC go\n"
    "BOS Orrin sang EOS\tO B-PER O tell\n"
)
PADDLE = (
    "text_a\tlabel\nNela Varga flew to Port Quill\tB-PER I-PER O O B-LOC I-LOC\n"
    "Orrin sang\tB-PER O\n"
).replace(" ", "\x02")
RAGGED = "Bank B-ORG\nof I-ORG\nQuill B-LOC I-ORG\nshut O\n\nOrrin B-PER\n"

# Each sample under its name, with the format that it shows.
SAMPLES = {
    "xmi": ("uima", XMI),
    "uima-json": ("uima", UIMA_JSON),
    "text-and-tags": ("text-and-tags", TEXT_AND_TAGS),
    "gate": ("gate", GATE),
    "enamex": ("enamex", ENAMEX),
    "rasa": ("rasa-text", RASA),
    "rows": ("mention-rows", ROWS),
    "rows-with-tabs": ("mention-rows", "Export\n\n" + ROWS.replace(",", "\t")),
    "conll-2012": ("brackets", CONLL_2012),
    "brackets": ("brackets", BRACKETS),
    "slashes": ("word-tag", SLASHES),
    "slash-per-line": ("word-tag", SLASHES.replace("\n", "\n\n").replace(" ", "\n")),
    "stanford": ("word-tag", SLASHES.replace("B-", "").replace("I-", "")),
    "bars": ("word-tag", SLASHES.replace("/", "|X|")),
    "atis": ("atis", ATIS),
    "paddle": ("paddle", PADDLE),
}
FILES = [content.encode() for _, content in (*SAMPLES.values(), ("ragged", RAGGED))]
