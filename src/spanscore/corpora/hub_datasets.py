"""Datasets that are named `hf:owner/name[/config][@revision]`. No loading script runs."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from spanscore.annotation.corpus import Corpus
from spanscore.corpora.download import COMMIT, Token, cache_folder, hub_errors, hub_file
from spanscore.corpora.source import Source, standard_split
from spanscore.corpora.user_data import Openers, open_object
from spanscore.errors import InputError, choose, listing, notices, warn
from spanscore.formats.atomic import write_json
from spanscore.formats.files import read_file
from spanscore.formats.reading import ReadOptions

# The Hub keeps a Parquet copy of each dataset's main branch on this one.
_CONVERTED = "refs/convert/parquet"
_CONVERTED_FILE = re.compile(r"(.+)/([^/]+)/([^/]+)\.parquet")
_NAME = re.compile(r"hf:([\w.-]+/[\w.-]+)(?:/([^@]+))?(?:@(.+))?")
_ADVICE = "Check the name and the connection, and log in to the Hub if the dataset is private."


class HubName(NamedTuple):
    repository: str
    config: str | None
    revision: str | None

    @classmethod
    def parse(cls, name: str) -> HubName:
        if (found := _NAME.fullmatch(name)) is None:
            raise InputError(
                f"{name!r} is not a Hub dataset. Write hf:owner/name[/config][@revision]."
            )
        return cls(*found.groups())

    def __str__(self) -> str:
        config = f"/{self.config}" if self.config else ""
        return f"hf:{self.repository}{config}" + (f"@{self.revision}" if self.revision else "")


@dataclass(frozen=True)
class _Snapshot:
    """A repository at one commit. `configs` are its card's, each with whether it is the default."""

    commit: str
    files: Sequence[str]
    configs: Mapping[str, bool]

    @property
    def is_converted(self) -> bool:
        """Whether it has the Parquet copy's layout, and no card that says how to read it."""
        data = [name for name in self.files if name != "README.md" and not name.startswith(".")]
        parts = list(map(_CONVERTED_FILE.fullmatch, data))
        return bool(data) and not self.configs and all(p and p[3].isdigit() for p in parts)


def open_hub(text: str, reading: ReadOptions, token: Token = None) -> Openers:
    name = HubName.parse(text)
    snapshot = _snapshot(name, name.revision, token)
    script = f"{name.repository.partition('/')[2]}.py".lower()
    if snapshot and script in map(str.lower, snapshot.files):
        return _open_converted(name, _parquet_copy(name, snapshot, token), reading, token)
    if snapshot and (snapshot.is_converted or name.revision == _CONVERTED):
        return _open_converted(name, snapshot, reading, token)
    return _open_with_datasets(name, snapshot, reading, token)


def _snapshot(name: HubName, revision: str | None, token: Token) -> _Snapshot | None:
    """What the Hub says now or, if it cannot be reached, what it last said."""
    from huggingface_hub import dataset_info

    def path(ref: str) -> Path:
        return cache_folder() / "datasets" / name.repository / f"{quote(ref, safe='')}.json"

    what = f"the Parquet copy of {name}" if revision != name.revision and revision else str(name)
    with hub_errors(what, _ADVICE):
        try:
            info = dataset_info(name.repository, revision=revision, token=token)
        except Exception as error:  # the Hub client's errors change with its HTTP library
            if getattr(getattr(error, "response", None), "status_code", 0) in (401, 403, 404):
                raise
            with suppress(OSError, ValueError, TypeError):
                return _Snapshot(**json.loads(path(revision or "main").read_bytes()))
            return None
    declared = (info.card_data.get("configs") if info.card_data else None) or []
    configs = {c["config_name"]: bool(c.get("default")) for c in declared if isinstance(c, dict)}
    snapshot = _Snapshot(str(info.sha), [file.rfilename for file in info.siblings or ()], configs)
    with suppress(OSError):
        for ref in (revision or "main", snapshot.commit):
            write_json(path(ref), asdict(snapshot))
    return snapshot


def _parquet_copy(name: HubName, scripted: _Snapshot, token: Token) -> _Snapshot:
    copy = _snapshot(name, _CONVERTED, token)
    if copy is None:
        raise InputError(f"Could not get the Parquet copy of {name} from the Hub. {_ADVICE}")
    main = _snapshot(name, None, token) if name.revision else scripted
    if main and main.commit != scripted.commit:
        raise InputError(
            f"{name} has a loading script, which spanscore does not run, and the Hub's Parquet "
            f"copy is of the main branch alone. Leave out the revision, or pin the copy: "
            f"{name._replace(revision=copy.commit)}."
        )
    return copy


def _config(name: HubName, configs: Mapping[str, bool]) -> str:
    if name.config is not None:
        return choose(f"config of {name.repository}", name.config, configs)
    defaults = [config for config, is_default in configs.items() if is_default]
    defaults = defaults or [
        config for config in configs if config == "default" or len(configs) == 1
    ]
    if not defaults:
        raise InputError(
            f"{name} has {len(configs)} configs: {listing(configs, 80)}. "
            f"Name one, as in {name._replace(config=next(iter(configs)))}."
        )
    if len(configs) > 1:
        notices.info(f"{name}: reading the config {defaults[0]}, of {listing(configs)}.")
    return defaults[0]


def _open_converted(
    name: HubName, snapshot: _Snapshot, reading: ReadOptions, token: Token
) -> Openers:
    """Only the split that is asked for is downloaded."""
    files: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for found in filter(None, map(_CONVERTED_FILE.fullmatch, sorted(snapshot.files))):
        files[found[1]][found[2]].append(found[0])
    if not files:
        raise InputError(
            f"The Hub has no Parquet copy of {name}, and spanscore runs no loading script. "
            "Download the data and name its file."
        )
    splits = files[_config(name, dict.fromkeys(files, False))]

    def source(split: str, names: list[str]) -> Source:
        paths = [hub_file(name.repository, snapshot.commit, n, token, _ADVICE) for n in names]

        def chunks() -> Iterator[Corpus]:
            for path in paths:
                yield from read_file(path, reading)

        provenance = {"revision": snapshot.commit, "local": False}
        return Source(str(name), split, chunks, provenance=provenance, files=paths)

    by_split = {standard_split(split): names for split, names in splits.items()}
    return {split: partial(source, split, names) for split, names in by_split.items()}


def _open_with_datasets(
    name: HubName, snapshot: _Snapshot | None, reading: ReadOptions, token: Token
) -> Openers:
    import datasets

    config = _config(name, snapshot.configs) if snapshot and snapshot.configs else name.config
    wanted = snapshot.commit if snapshot else name.revision
    with hub_errors(str(name), _ADVICE):
        builder = datasets.load_dataset_builder(
            name.repository, config, revision=wanted, token=token
        )
        # When it cannot reach the Hub, datasets takes its newest copy, whatever the revision.
        commit = builder.hash if COMMIT.fullmatch(str(builder.hash)) else None
        if name.revision and commit != wanted:
            raise InputError(
                f"The Hub cannot be reached, and the newest cached copy of {name} is of the "
                f"commit {commit}. Connect, or name that commit."
            )
        builder.download_and_prepare()
        loaded = builder.as_dataset()
    if snapshot and commit != wanted:
        warn(f"The Hub cannot be reached, so {name} is the cached commit {commit}, not {wanted}.")
    elif not snapshot:
        notices.info(f"{name}: reading the cached copy of the config {builder.config.name}.")
    return open_object(loaded, reading, str(name), {"revision": commit, "local": False})
