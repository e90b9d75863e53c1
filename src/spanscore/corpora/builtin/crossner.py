"""CrossNER: five specialised domains, and CoNLL-2003 news as their source domain."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from spanscore.corpora.download import github_file
from spanscore.corpora.entry import Entry
from spanscore.corpora.source import file_stem

SOURCE_DOMAIN = "conll2003"
DOMAINS = ("ai", "literature", "music", "politics", "science")

_SOURCE_TYPES = "location misc organisation person"
_OWN_TYPES = {
    "ai": "algorithm conference country field metrics product programlang researcher task "
    "university",
    "literature": "award book country event literarygenre magazine poem writer",
    "music": "album award band country event musicalartist musicalinstrument musicgenre song",
    "politics": "country election event politicalparty politician",
    "science": "academicjournal astronomicalobject award chemicalcompound chemicalelement country "
    "discipline enzyme event protein scientist theory university",
    SOURCE_DOMAIN: "",
}
_CHECKSUMS = {
    "ner_data/ai/dev.txt": ("b47ffda6de5901a454a873feac1bebe782e54ce7edf9deb729cab3d769212eee"),
    "ner_data/ai/test.txt": ("7595ad386e0a98067100fe47f86811b38867a236011fee97cfaa90f778c37bcf"),
    "ner_data/ai/train.txt": ("484217a660f52927bd5157507c22fc103b36306364329f62f80fc8acb897b187"),
    "ner_data/conll2003/dev.txt": (
        "c8869cec4f419e7b635843aae285990581bf4685b7193c81696d87e1939f0c63"
    ),
    "ner_data/conll2003/test.txt": (
        "18d9d738defc506ebc5d6748cb580245327ef5c4357b026d7d9ba7c6e55fe841"
    ),
    "ner_data/conll2003/train.txt": (
        "098791b165293cac55aa60ea5395b48ed441bc962c00278aa4789dce68624bf8"
    ),
    "ner_data/literature/dev.txt": (
        "99281a51943cf7e3c2a58b3dc45c0e5ab6d329624ebf2ba6b4801c428396162f"
    ),
    "ner_data/literature/test.txt": (
        "77267f8b3e8afe993865c64cfc605f65671f6a0ac9cba65de970f12180fed20e"
    ),
    "ner_data/literature/train.txt": (
        "0647e403a85040742c2f4041cf002146a81aa2e13adda19d0e82a8bcd493c18b"
    ),
    "ner_data/music/dev.txt": ("e256f1949df52a61a3bb60095a0f41c1060843f1014b0f3d22d8371611b72e78"),
    "ner_data/music/test.txt": ("c66e345f959ac65593f76c6b1bd8c6d75f2a6f0bc197389b2e6700d101fd094c"),
    "ner_data/music/train.txt": (
        "3774c38e0ebbeb4b98dbfae137071e4911e8764cdb7f247599009841f68d9fb5"
    ),
    "ner_data/politics/dev.txt": (
        "4f1f30eb832f4c5fe474f67ca45e875d863bddf0bbe432262d272ef13639fa8f"
    ),
    "ner_data/politics/test.txt": (
        "05cadc5e129d394f7f92b4a052cf4b6ea4c60878d32a833e500cf046c297455f"
    ),
    "ner_data/politics/train.txt": (
        "1d8be31abb58463349496fe21b13d70114cf015294a9ff9cce77af9b83e8aa84"
    ),
    "ner_data/science/dev.txt": (
        "87ec141c7b41b3b52ec861737c4030d65c6e53954ed3d8106baca8603bbf8f24"
    ),
    "ner_data/science/test.txt": (
        "3616d59d4d2b9dbf4c1126f8d8ba47ff97886223c95f93649bfd527343e64ced"
    ),
    "ner_data/science/train.txt": (
        "8f6a26096cc7be6790b5790bf5f5b5c8928d8b73d4632e7d45dc8bffad0504ac"
    ),
}


class CrossNer(Entry):
    name = "crossner"
    title = "CrossNER: English text from five specialised domains"
    homepage = "https://github.com/zliucr/CrossNER"
    licence = "MIT; the conll2003 text belongs to Reuters"
    citation = "Liu et al., AAAI 2021, arXiv:2012.04373"
    all_configs = (*DOMAINS, SOURCE_DOMAIN)
    checksums = _CHECKSUMS
    revision = "2e7ba2a7798c961e3f29fbc51252c5a8d40224bf"

    def select(self, config: str | None) -> list[str]:
        # The mean is over all five, so a missing domain is an error and not a smaller mean.
        return list(DOMAINS) if config is None else super().select(config)

    def file_names(self, config: str, split: str) -> list[str]:
        return [f"ner_data/{config}/{file_stem(split)}.txt"]

    def download(self, name: str) -> Path:
        return github_file("zliucr/CrossNER", self.revision, name, self.checksums[name])

    def types(self, config: str) -> Sequence[str]:
        return sorted(f"{_SOURCE_TYPES} {_OWN_TYPES[config]}".split())
