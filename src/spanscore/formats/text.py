"""Text files as UTF-8 with line feeds, within the limits, or a message that says what is wrong."""

from __future__ import annotations

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np

from spanscore import limits
from spanscore.errors import InputError, quoted, setting
from spanscore.formats.replay import Replay
from spanscore.inputs import note_reading

_BLOCK_BYTES = 2**20
_KEPT_BLOCKS = 8
_FIRST_BYTES = 4096
_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_ASCII = re.compile(r"[\t\n\r -~]{2}")
_BINARY = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Office document. Save it as CSV",
    b"\xfd7zXZ\x00": "compressed with xz. Unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run git lfs pull",
}


class TextFile:
    """A file that is opened once, however often its start is read. Gzip is unpacked."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self.encoding = path, encoding
        self.is_packed = False  # known once it has been opened
        self._bytes = Replay(self._read)

    def byte_blocks(self) -> Iterator[bytes]:
        return self._bytes.items(_KEPT_BLOCKS)

    @cached_property
    def first_bytes(self) -> bytes:
        start = b""
        for block in self.byte_blocks():
            start += block[:_FIRST_BYTES]
            if len(start) >= _FIRST_BYTES:
                break
        return start

    def blocks(self) -> Iterator[bytes]:
        """Whole lines, about a megabyte at a time, each ending in a line feed."""
        held: list[bytes] = []
        held_size = 0
        for line, block in self.decoded():
            cut = block.rfind(b"\n") + 1
            held_size += block.find(b"\n") if cut else len(block)
            advice = "Check that it is a text file with one token or one record per line."
            limits.check_size(held_size, limits.MAX_LINE_BYTES, f"{self.path}, line {line}", advice)
            if cut:
                yield b"".join([*held, block[:cut]])
                held, held_size = [], len(block) - cut
            held.append(block[cut:])
        if rest := b"".join(held).rstrip(b"\x1a"):  # DOS tools end a file with Ctrl-Z
            yield rest + b"\n"

    def lines(self) -> Iterator[str]:
        for block in self.blocks():
            yield from block.decode().split("\n")[:-1]

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        """Those that are not blank, each with its number."""
        return ((number, line) for number, line in enumerate(self.lines(), 1) if line.strip())

    def text(self, keep_line_ends: bool = False) -> str:
        """A whole document."""
        start, *more = list(islice(self.byte_blocks(), 2)) or [b""]
        # Setting up a stream costs more than reading a small file, and brat has thousands.
        if not more and b"\0" not in start and (keep_line_ends or b"\r" not in start):
            if _encoding_of(start, str(self.path), self.encoding) == "utf-8":
                with suppress(UnicodeDecodeError):
                    return start.decode()
        whole, advice = bytearray(), "Use JSON Lines, or split it."
        for _, block in self.decoded(keep_line_ends):
            whole += block
            limits.check_size(len(whole), limits.MAX_DOCUMENT_BYTES, str(self.path), advice)
        return whole.decode()

    def decoded(self, keep_line_ends: bool = False) -> Iterator[tuple[int, bytes]]:
        """UTF-8 blocks, each with the number of the line that it starts in."""
        return _decoded(self.byte_blocks(), str(self.path), self.codec, keep_line_ends)

    def _read(self) -> Iterator[bytes]:
        path = self.path
        note_reading(path)
        try:
            with path.open("rb") as file:
                self.is_packed = file.peek(2)[:2] == b"\x1f\x8b"
                stream = _LimitedGzip(str(path), fileobj=file) if self.is_packed else file
                yield from iter(partial(stream.read, _BLOCK_BYTES), b"")
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(
                f"{path}: the gzip data is cut short or damaged ({error}). Get the file again."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None

    @cached_property
    def codec(self) -> str:
        name = _encoding_of(self.first_bytes, str(self.path), self.encoding)
        if (
            name == self.encoding
        ):  # One option serves all files of a command, and some may be UTF-8.
            with suppress(UnicodeDecodeError):
                if sum(
                    not text.isascii() for text in codecs.iterdecode(self.byte_blocks(), "utf-8")
                ):
                    return "utf-8-sig"
        return name


def read_text(path: Path, encoding: str | None = None, keep_line_ends: bool = False) -> str:
    return TextFile(path, encoding).text(keep_line_ends)


def decode_bytes(data: bytes, source: str) -> str:
    """A document that is already in memory, with line feeds."""
    blocks = _decoded([data], source, _encoding_of(data, source, None), keep_line_ends=False)
    return b"".join(block for _, block in blocks).decode()


class _LimitedGzip(gzip.GzipFile):
    def read(self, size: int | None = -1) -> bytes:
        block = super().read(size)
        limits.check_expansion(self.tell(), self.fileobj.tell(), self.name)  # type: ignore[union-attr]
        return block


def _with_whole_line_ends(texts: Iterator[str]) -> Iterator[str]:
    held = ""
    for text in texts:
        text = held + text
        held = text[-2:].removeprefix(text[-2:].rstrip("\r"))
        yield text.removesuffix(held)
    yield held


def _decoded(
    blocks: Iterable[bytes], source: str, name: str, keep_line_ends: bool
) -> Iterator[tuple[int, bytes]]:
    texts, line = codecs.iterdecode(blocks, name, "surrogateescape"), 1
    advice = (
        f"Save it as UTF-8, or name its code page, such as {setting('encoding', 'cp1252')} for "
        f"Western text or {setting('encoding', 'cp1251')} for Cyrillic."
    )
    try:
        for block in _with_whole_line_ends(texts):
            if "\r" in block and not keep_line_ends:  # Python's csv on Windows writes CR CR LF
                block = block.replace("\r\r\n", "\n")
                block = io.IncrementalNewlineDecoder(None, True).decode(block, True)
            if "\0" in block:
                line += block.count("\n", 0, block.index("\0"))
                raise InputError(
                    f"{source}, line {line} has a NUL byte, so it is not text. If it is text in "
                    f"another encoding, name that with {setting('encoding')}."
                )
            yield line, (encoded := block.encode())
            line += int(np.count_nonzero(np.frombuffer(encoded, np.uint8) == ord("\n")))
    except UnicodeEncodeError as error:
        line, byte = line + block.count("\n", 0, error.start), ord(block[error.start]) % 256
        name = name.removesuffix("-sig").upper()
        raise InputError(
            f"{source}, line {line}: the byte 0x{byte:02x} is not valid {name}. {advice}"
        ) from None
    except UnicodeError:
        raise InputError(f"{source} is cut short, or is not {name} text. {advice}") from None


def _encoding_of(start: bytes, source: str, named: str | None) -> str:
    """A Unicode encoding is recognised. A code page is never guessed."""
    for magic, advice in _BINARY.items():
        if start.startswith(magic):
            raise InputError(f"{source} is {advice}.")
    try:
        b"a".decode(named or "utf-8", "ignore")
    except (LookupError, UnicodeError):
        raise InputError(
            f"Unknown encoding {quoted(named)}. Use a name such as utf-8, cp1252 or cp949."
        ) from None
    if start.startswith((codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE, codecs.BOM_UTF32_BE)):
        return json.detect_encoding(start)
    if named is None and b"\0" in start:
        # Tags and line ends are ASCII, which a wrong width or byte order turns into something else.
        sample = start[:_FIRST_BYTES]
        return max(("utf-8", *_WIDE), key=lambda n: len(_ASCII.findall(sample.decode(n, "ignore"))))
    return named or "utf-8"
