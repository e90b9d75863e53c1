"""Invented documents in ACE 2005's format, with every trap that the real corpus has."""

import re
from xml.sax.saxutils import escape

from support.samples import write

ENGLISH = """<DOC>
<DOCID> BLOG_20030329.1600.00-4 </DOCID>
<DOCTYPE SOURCE="usenet"> WEB TEXT </DOCTYPE>
<DATETIME> 2003-03-29 </DATETIME>
<BODY>
<HEADLINE>
Zürich & its bankers
</HEADLINE>
<TEXT>
<POST>
<POSTER> Ilse Brandt </POSTER>
<POSTDATE> Sat, 29 Mar 2003 </POSTDATE>
<SUBJECT> R & D news
<QUOTE PREVIOUSPOST="
an earlier post, which
does not count
"/>
The head of Moss &amp; Fern Inc. of
Vaduz resigned. She thanked the Swiss-born staff. Yahoo! Labs stayed. Lisbon voted.
</POST>
</TEXT>
</BODY>
<ENDTIME> 2003-03-30 </ENDTIME>
</DOC>
"""
# Entity type, mention kind, extent, head, and a shift that spoils the offsets.
ENGLISH_MENTIONS = [
    ("GPE", "NAM", "Zürich", "Zürich", 0),
    ("PER", "NAM", "Ilse Brandt", "Ilse Brandt", 0),
    ("PER", "NOM", "The head of Moss &amp; Fern Inc. of\nVaduz", "head", 0),
    ("PER", "PRO", "She", "She", 0),
    ("ORG", "NAM", "Moss &amp; Fern Inc. of\nVaduz", "Moss &amp; Fern Inc.", 0),
    ("GPE", "NAM", "Vaduz", "Vaduz", 2),
    ("PER", "NOM", "the Swiss-born staff", "staff", 0),
    ("GPE", "NAM", "Swiss", "Swiss", 0),
    ("ORG", "NAM", "Yahoo! Labs", "Yahoo! Labs", 0),
    ("GPE", "NAM", "Lisbon", "Lisbon", 0),
    ("ORG", "NAM", "Lisbon", "Lisbon", 0),
]
ENGLISH_ID = "BLOG_20030329.1600.00-4"


def plain(text):
    return f"<DOC>\n<DOCID> X </DOCID>\n<BODY>\n<TEXT>\n<TURN>\n{text}\n</TURN>\n</TEXT>\n</BODY>\n</DOC>\n"


def annotation(sgm, mentions):
    counted = re.sub(r"<[^>]*>", "", sgm)

    def charseq(text, shift=0):
        start = counted.index(text) + shift
        said = escape(text.replace("&amp;", "&"))
        return f'<charseq START="{start}" END="{start + len(text) - 1}">{said}</charseq>'

    entities = "".join(
        f'<entity ID="E{n}" TYPE="{label}"><entity_mention ID="E{n}-1" TYPE="{kind}">'
        f"<extent>{charseq(extent, shift)}</extent><head>{charseq(head, shift)}</head></entity_mention>"
        f"<entity_attributes><name>{charseq(head)}</name></entity_attributes></entity>\n"
        for n, (label, kind, extent, head, shift) in enumerate(mentions)
    )
    other = f"<extent>{charseq(mentions[0][2])}</extent>"
    return (
        '<?xml version="1.0"?>\n<!DOCTYPE source_file SYSTEM "apf.v5.1.1.dtd">\n'
        f'<source_file><document>\n{entities}<value TYPE="Job"><value_mention>{other}</value_mention></value>'
        f'<relation TYPE="PHYS"><relation_mention>{other}</relation_mention></relation></document></source_file>'
    )


def write_document(root, folder, name, sgm, mentions):
    base = root / "ace_2005_td_v7/data" / folder
    write(base / f"{name}.sgm", sgm)
    write(base / f"{name}.apf.xml.score", "not annotation")
    return write(base / f"{name}.apf.xml", annotation(sgm, mentions))


def write_corpus(root):
    write_document(root, "English/un/timex2norm", ENGLISH_ID, ENGLISH, ENGLISH_MENTIONS)
    write_document(root, "English/un/fp1", ENGLISH_ID, ENGLISH, ENGLISH_MENTIONS[:1])
    chinese = [("PER", "NAM", "王小\n明", "王小\n明", 0), ("GPE", "NAM", "北京", "北京", 0)]
    write_document(root, "Chinese/bn/adj", "ZH.1", plain("王小\n明去了北京。 天气好。"), chinese)
    arabic = [("GPE", "NAM", "القاهرة", "القاهرة", 0), ("PER", "PRO", "هم", "هم", 0)]
    write_document(root, "Arabic/nw/adj", "AR.1", plain("وصل كتابهم وبالقاهرة مطر."), arabic)
    return root
