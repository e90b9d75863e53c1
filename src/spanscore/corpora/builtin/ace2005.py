"""ACE 2005 entity mentions, from the user's licensed copy. An archive is read, never unpacked."""

from __future__ import annotations

import hashlib
import io
import os
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO

from spanscore import limits
from spanscore.annotation.corpus import Corpus
from spanscore.corpora.download import github_file
from spanscore.corpora.entry import Declaration, Entry
from spanscore.corpora.request import DataRequest
from spanscore.corpora.source import SPLITS, Source, file_stem
from spanscore.errors import (
    InputError,
    choose,
    counted,
    listing,
    notices,
    setting,
    suggestion,
    warn,
)
from spanscore.formats.standoff.ace import KINDS, AceSelection, parse_ace
from spanscore.formats.text import TextFile, decode_bytes

# Mentions per split with the lu-roth partition, by the `mentions` option.
PUBLISHED_MENTIONS = {
    "all": {"train": 25_300, "validation": 3_321, "test": 3_099},
    "outermost": {"train": 18_739, "validation": 2_531, "test": 2_314},
}
PUBLISHED_COVERAGE = 58.4
WHOLE = "none"

_VERSIONS = {"english": "timex2norm", "chinese": "adj", "arabic": "adj"}
_PARTITIONS = {
    "lu-roth": (
        "yhcc/CNN_Nested_NER",
        "d1c9fae196e2d7692f3d5afd86694dd933b08d71",
        "preprocess/splits/ace2005/{}.txt",
    ),
    "miwa-bansal": (
        "tticoin/LSTM-ER",
        "bd57d06f09ee309c6007d01b842e12db9f65bec0",
        "data/ace2005/split/{}",
    ),
}
_LIST_CHECKSUMS = {
    "lu-roth/train": "fbc84e4aed1c5f961879ecce2af4a694197297b480569932f50a514ab8b53afb",
    "lu-roth/dev": "ab0dcbed8b47ae1169e053df42cfefb9fa937fe63b485e66e80a2c0a98c3b4a9",
    "lu-roth/test": "94c5b87efc488a0d8260115387d898bf9b468daa69476d6dd8c8e96de5c59ec6",
    "miwa-bansal/train": "31d04587e9193a5c1fe6f690d7b1b0b1b62658e8d83f435cc0a4d128c78755c7",
    "miwa-bansal/dev": "13320a905f1b4bb86078be5078989c2d98deffdfb520aeca9da98c38b2425a35",
    "miwa-bansal/test": "ee97f67a59bd7d426d95257854d191f5f6f3398c5680f8958d6ce58257288323",
}
ARCHIVES = (".tgz", ".tar.gz", ".tar", ".zip")
SUFFIXES = (".sgm", ".apf.xml")

_MAX_FILE_BYTES = 16 * limits.MIB

Member = tuple[str, int, Callable[[], IO[bytes] | None]]


def _instructions() -> str:
    return (
        "ACE 2005 is licensed, so it cannot be downloaded. Get LDC2006T06 from "
        "https://catalog.ldc.upenn.edu/LDC2006T06, then pass its ace_2005_td_v7 folder or its "
        f"archive as {setting('data_dir')}, or put either in $SPANSCORE_DATA/ace2005."
    )


class Ace2005(Entry):
    def __init__(self, declared: Declaration, request: DataRequest) -> None:
        super().__init__(declared, request)
        kinds = ",".join(self.options.kinds or KINDS).upper().split(",")
        chosen = {choose("kind", kind.strip(), KINDS, "kinds") for kind in kinds}
        self.options = self.options.stating(kinds=tuple(sorted(chosen)))
        self._documents: dict[str, dict[str, dict[str, bytes]]] = {}

    def splits(self, config: str) -> list[str]:
        self._load(config)
        partition = self._partition(config)
        if partition in _PARTITIONS:
            return list(SPLITS)
        return (
            ["test"] if partition == WHOLE else [s for s in SPLITS if _list_in(Path(partition), s)]
        )

    def missing(self, config: str, split: str, available: Sequence[str]) -> InputError:
        return InputError(
            f"The partition {self._partition(config)} has no {split} list. It should be a folder "
            "of train.txt, dev.txt and test.txt, with a document id per line."
        )

    def source(self, config: str, split: str) -> Source:
        documents, partition = self._load(config), self._partition(config)
        if split not in (available := self.splits(config)):
            raise self.missing(config, split, available)
        ids = sorted(documents) if partition == WHOLE else self._ids(partition, split)
        present = [name for name in ids if name in documents]
        if len(present) < len(ids):
            absent = [name for name in ids if name not in documents]
            message = (
                f"{self.folder} lacks {len(absent)} of the {len(ids)} documents of the {partition} "
                f"{split} split: {listing(absent, 3)}."
            )
            if not present:
                raise InputError(
                    f"{message} Check the copy, or pass your own {setting('partition')}."
                )
            warn(f"{message} Scores are not comparable with published ones.")
        digest = hashlib.sha256()
        for name in present:
            digest.update(b"\0".join([name.encode(), *map(documents[name].__getitem__, SUFFIXES)]))
        parsed = cache(partial(self._parse, config, split, present))
        return Source(
            self.label(config),
            split,
            lambda: iter([parsed()]),
            protocol=self.name,
            options=self.options.stating(partition=partition),
            provenance={
                "revision": "LDC2006T06",
                "local": True,
                "sha256": {"documents": digest.hexdigest()},
                "modified": len(present) < len(ids),
            },
            types=self.types(config),
        )

    def _load(self, config: str) -> dict[str, dict[str, bytes]]:
        if self.folder is None:
            raise InputError(_instructions())
        if config not in self._documents:
            documents = read_documents(self.folder, config, _VERSIONS[config])
            if not documents:
                raise InputError(
                    f"{self.folder} has no {config.title()}/<genre>/{_VERSIONS[config]}/<id>.sgm "
                    f"files. {_instructions()} Give a preprocessed JSON copy as a plain file."
                )
            if halves := [name for name, files in documents.items() if len(files) < 2]:
                raise InputError(
                    f"{self.folder} lacks the .sgm or the .apf.xml file of {listing(halves, 3)}. "
                    "Unpack the corpus again."
                )
            self._documents[config] = documents
        return self._documents[config]

    def _partition(self, config: str) -> str:
        partition = os.fspath(self.options.partition or "lu-roth")
        if partition in _PARTITIONS and config != "english":
            raise InputError(
                f"ace2005/{config} has no standard split. Pass {setting('partition')} with a "
                "folder of id "
                f"lists (train.txt, dev.txt, test.txt), or '{WHOLE}' to test on every document."
            )
        if partition not in (*_PARTITIONS, WHOLE) and not Path(partition).is_dir():
            raise InputError(
                f"Unknown partition {partition!r}.{suggestion(partition, _PARTITIONS)} "
                f"Give {listing(_PARTITIONS)}, {WHOLE}, or a folder of id lists."
            )
        return partition

    def _ids(self, partition: str, split: str) -> list[str]:
        if partition not in _PARTITIONS:
            lists = {s: _read_ids(p) for s in SPLITS if (p := _list_in(Path(partition), s))}
            for other in lists.keys() - {split}:
                if shared := sorted(set(lists[split]) & set(lists[other])):
                    warn(f"{partition}: {listing(shared, 3)} are in both {split} and {other}.")
            return lists[split]
        assert self.folder is not None
        for root in (self.folder, self.folder.parent, os.environ.get("SPANSCORE_DATA")):
            if root and (path := _list_in(Path(root, "ace2005-splits", partition), split)):
                return _read_ids(path)
        repository, commit, pattern = _PARTITIONS[partition]
        checksum = _LIST_CHECKSUMS[f"{partition}/{file_stem(split)}"]
        return _read_ids(
            github_file(repository, commit, pattern.format(file_stem(split)), checksum)
        )

    def _parse(self, config: str, split: str, ids: Sequence[str]) -> Corpus:
        options, report, sentences = self.options, Counter[str](), []
        selection = AceSelection(
            options.mentions == "all", str(options.boundary), options.kinds, config == "chinese"
        )
        incomplete: list[str] = []
        for name in ids:
            sgm, apf = (decode_bytes(self._load(config)[name][s], name + s) for s in SUFFIXES)
            before = report["outside"]
            sentences += parse_ace(sgm, apf, name, selection, report)
            incomplete += [name] * (report["outside"] > before)
        label = f"{self.label(config)} {split}"
        if not sentences:
            raise InputError(f"{label} has no text inside <TEXT>. Unpack the corpus again.")
        if report["outside"]:
            warn(
                f"{label}: left out {counted(report['outside'], 'mention')} outside <TEXT> or in "
                f"<POSTDATE>, in {listing(incomplete)}."
            )
        if report["shifted"]:
            warn(f"{label}: shifted {counted(report['shifted'], 'mention')} to fit the text.")
        if report["repeated"]:
            repeated = counted(report["repeated"], "mention")
            notices.info(f"{label}: left out {repeated} on the same span as an earlier one.")
        return Corpus.from_sentences(label, sentences)


def _list_in(folder: Path, split: str) -> Path | None:
    names = (f"{stem}{suffix}" for stem in (file_stem(split), split) for suffix in (".txt", ""))
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _read_ids(path: Path) -> list[str]:
    ids = (line.strip().rpartition("/")[2] for line in TextFile(path).lines())
    return list(dict.fromkeys(i.removesuffix(".sgm").removesuffix(".apf.xml") for i in ids if i))


ACE2005 = Declaration(
    name="ace2005",
    title="ACE 2005: nested entity mentions in English, Chinese and Arabic",
    licence="LDC user agreement; bring your own copy",
    citation="ACE 2005 Multilingual Training Corpus, LDC2006T06",
    website="https://catalog.ldc.upenn.edu/LDC2006T06",
    configs=dict.fromkeys(_VERSIONS, "FAC GPE LOC ORG PER VEH WEA"),
    main_configs=("english",),
    choices={"mentions": ("outermost", "all"), "boundary": ("extent", "head")},
    other_options=("partition", "kinds"),
    is_raw_text=True,
    entry=Ace2005,
)


def read_documents(location: Path, language: str, version: str) -> dict[str, dict[str, bytes]]:
    """The bytes of each document's files, by id and suffix."""
    documents: dict[str, dict[str, bytes]] = {}
    try:
        for name, size, open_member in _members(location):
            parts = PurePosixPath(name).parts
            suffix = next((suffix for suffix in SUFFIXES if name.endswith(suffix)), None)
            if suffix is None or len(parts) < 4 or parts[-1].startswith("._"):
                continue
            if (parts[-4].lower(), parts[-2]) == (language, version):
                limits.check_size(size, _MAX_FILE_BYTES, name, "It is not an ACE document.")
                if (stream := open_member()) is not None:
                    with stream:
                        data = stream.read(_MAX_FILE_BYTES)
                    documents.setdefault(parts[-1].removesuffix(suffix), {})[suffix] = data
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        raise InputError(
            f"{location} is cut short or unreadable ({error}). Get it again."
        ) from None
    return documents


def _members(location: Path) -> Iterator[Member]:
    if location.is_dir():
        files = sorted(path for suffix in SUFFIXES for path in location.rglob(f"*{suffix}"))
        for path in files:
            yield path.absolute().as_posix(), path.stat().st_size, partial(io.FileIO, path)
        if not files:
            for archive in sorted(p for p in location.iterdir() if p.name.endswith(ARCHIVES)):
                yield from _members(archive)
        return
    unpacked = 0
    for name, size, open_member in _archived(location):
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise InputError(
                f"{location} has the member {name!r}, which points outside its folder. "
                "Use the archive as LDC ships it."
            )
        unpacked += size
        limits.check_expansion(unpacked, location.stat().st_size, str(location))
        yield name, size, open_member


def _archived(path: Path) -> Iterator[Member]:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                yield entry.filename, entry.file_size, partial(archive.open, entry)
        return
    with tarfile.open(path) as tar:
        for member in tar:
            if member.isfile():
                yield member.name, member.size, partial(tar.extractfile, member)
        # Only reading to the end makes gzip check its length and checksum.
        if tar.fileobj is not None:
            tar.fileobj.read(limits.MIB)
