"""Fetches pinned files into the cache. A file that is there is whole."""

from __future__ import annotations

import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from spanscore import limits
from spanscore.errors import InputError, notices, setting, warn
from spanscore.formats.atomic import atomic_path, write_json

# As the Hub's client takes it: a token, or whether to use the stored one.
Token = str | bool | None

COMMIT = re.compile("[0-9a-f]{40}")
RETRY_DELAYS = (0.5, 2.0, 5.0)
_TIMEOUT_SECONDS = 30
_TEMPORARY = (408, 429, 500, 502, 503, 504)


def _advice() -> str:
    folder = setting("data_dir")
    return f"Check the connection, or get the files yourself and pass their folder as {folder}."


class _Retryable(Exception):
    pass


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def cache_folder() -> Path:
    default_home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
    default = Path(os.environ.get("HF_HOME") or default_home) / "spanscore"
    return Path(os.environ.get("SPANSCORE_CACHE") or default).expanduser()


def github_file(repository: str, commit: str, name: str, sha256: str | None) -> Path:
    relative = Path("github", repository, commit, name)
    for root in (cache_folder(), *_spare_folders):
        if (path := root / relative).is_file() and sha256 in (None, sha256_of(path)):
            return path
    host = os.environ.get("SPANSCORE_GITHUB_MIRROR") or "https://raw.githubusercontent.com"
    url = f"{host.rstrip('/')}/{repository}/{commit}/{name}"
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise InputError(f"{url} is not in the cache, and HF_HUB_OFFLINE is set. {_advice()}")
    path = writable(cache_folder(), relative.parent) / relative
    notices.info(f"Downloading {url}")
    for delay in (*RETRY_DELAYS, None):
        try:
            _fetch(url, path, sha256)
            break
        except _Retryable as error:
            if delay is None:
                raise InputError(f"Could not download {url}: {error}. {_advice()}") from None
            time.sleep(delay)
    return path


def _fetch(url: str, path: Path, sha256: str | None) -> None:
    import requests

    try:
        with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if response.status_code in _TEMPORARY:
                raise _Retryable(f"the server answered {response.status_code}")
            if response.status_code != 200:
                raise InputError(f"{url} answered {response.status_code}. {_advice()}")
            has_end = {"content-length", "transfer-encoding"} & set(
                map(str.lower, response.headers)
            )
            is_page = "text/html" in response.headers.get("content-type", "")
            if sha256 is None and (is_page or not has_end):
                raise _Retryable("the answer is a web page, or its length is unknown")
            with atomic_path(path) as partial:
                with partial.open("wb") as stream:
                    for block in response.iter_content(2**16):
                        stream.write(block)
                        limits.check_size(stream.tell(), limits.MAX_DOCUMENT_BYTES, url, _advice())
                if sha256 is not None and (found := sha256_of(partial)) != sha256:
                    raise _Retryable(f"its SHA-256 checksum is {found}, not {sha256}")
    except requests.RequestException as error:
        raise _Retryable(f"the connection failed or was cut ({type(error).__name__})") from None


_spare_folders: list[Path] = []


def writable(root: Path, inside: Path = Path()) -> Path:
    """`root`, or a temporary folder in its place if `inside` it cannot be written."""
    try:
        (root / inside).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=root / inside):
            return root
    except OSError as error:
        warn(
            f"The cache {root} cannot be written ({error.strerror}), so files are kept only for "
            "this process. Set HF_HOME to a writable folder."
        )
        _spare_folders[:] = [Path(_spare_folder().name)]
        return _spare_folders[0]


@cache
def _spare_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="spanscore-")


def hub_file(
    repository: str, revision: str, name: str, token: Token = None, advice: str = ""
) -> Path:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, name, revision=revision, repo_type="dataset")
    if isinstance(cached, str) and _is_intact(Path(cached)):
        return Path(cached)
    with hub_errors(f"{name} of {repository}", advice):
        for force in (isinstance(cached, str), True):
            path = hf_hub_download(
                repository,
                name,
                repo_type="dataset",
                revision=revision,
                cache_dir=writable(Path(constants.HF_HUB_CACHE)),
                force_download=force,
                token=token,
            )
            if _is_intact(Path(path)):
                return Path(path)
    raise InputError(
        f"{name} of {repository} does not match the Hub's checksum. {advice or _advice()}"
    )


def _is_intact(path: Path) -> bool:
    """The Hub's cache names each file by its hash, but its client never checks that."""
    # Only the first link counts. With Xet, a second leads to a name that is another kind of hash.
    name = path.readlink().name if path.is_symlink() else ""
    if len(name) == 64:
        return sha256_of(path) == name
    if len(name) == 40:
        header = b"blob %d\0" % path.stat().st_size
        return hashlib.sha1(header + path.read_bytes(), usedforsecurity=False).hexdigest() == name
    return True


def hub_listing(repository: str, revision: str, token: Token = None) -> list[str]:
    """The files of a pinned revision, remembered so that later runs work offline."""
    path = cache_folder() / "listings" / repository / f"{revision}.json"
    with suppress(OSError, ValueError):
        return list(json.loads(path.read_bytes()))
    from huggingface_hub import list_repo_files

    with hub_errors(f"the file list of {repository}"):
        files = list(
            list_repo_files(repository, repo_type="dataset", revision=revision, token=token)
        )
    with suppress(OSError):
        write_json(path, files)
    return files


@contextmanager
def hub_errors(what: str, advice: str = "") -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the Hub client's errors change with its HTTP library
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise InputError(
            f"Could not get {what} from the Hub: {cause}. {advice or _advice()}"
        ) from error
