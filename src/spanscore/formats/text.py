"""Text files as clean UTF-8, whatever their compression, encoding and line ends."""

from __future__ import annotations

import codecs
import gzip
import zlib
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from spanscore import limits
from spanscore.errors import InputError, quoted, setting

_BLOCK_BYTES = 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_BINARY = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Office document. Save it as CSV",
    b"\xfd7zXZ\x00": "compressed with xz. Unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run git lfs pull",
}
_LEGACY = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1256", "cp949", "cp932", "gb18030", "big5")


def read_blocks(path: Path, encoding: str | None = None) -> Iterator[bytes]:
    """Whole lines, about a megabyte at a time, each ending in a line feed."""
    held: list[bytes] = []
    held_size = lines = 0
    for block in _with_line_feeds(_as_utf8(path, encoding)):
        cut = block.rfind(b"\n") + 1
        held_size += block.find(b"\n") if cut else len(block)
        advice = "Check that it is a text file with one token or one record per line."
        limits.check_size(held_size, limits.MAX_LINE_BYTES, f"{path}, line {lines + 1}", advice)
        if cut:
            yield b"".join([*held, block[:cut]])
            held, held_size, lines = [], len(block) - cut, lines + _line_count(block)
        held.append(block[cut:])
    if rest := b"".join(held).rstrip(b"\x1a"):  # DOS tools end a file with Ctrl-Z
        yield rest + b"\n"


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    for block in read_blocks(path, encoding):
        yield from block.decode().split("\n")[:-1]


def read_text(path: Path, encoding: str | None = None, keep_line_ends: bool = False) -> str:
    """A whole document."""
    blocks, size = [], 0
    source = _as_utf8(path, encoding)
    for block in source if keep_line_ends else _with_line_feeds(source):
        size += len(block)
        limits.check_size(
            size, limits.MAX_DOCUMENT_BYTES, str(path), "Use JSON Lines, or split it."
        )
        blocks.append(block)
    return b"".join(blocks).decode()


def decode_bytes(data: bytes, source: str) -> str:
    """A document that is already in memory, with line feeds."""
    return b"".join(_with_line_feeds(_transcode(iter([data]), source, None))).decode()


def raw_blocks(path: Path) -> Iterator[bytes]:
    """The bytes of a file, decompressed if it is gzipped."""
    try:
        with path.open("rb") as raw:
            if raw.peek(2)[:2] != b"\x1f\x8b":
                yield from iter(lambda: raw.read(_BLOCK_BYTES), b"")
                return
            size = 0
            with gzip.GzipFile(fileobj=raw) as unpacked:
                while block := unpacked.read(_BLOCK_BYTES):
                    size += len(block)
                    limits.check_expansion(size, raw.tell(), str(path))
                    yield block
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{path}: the gzip data is cut short or damaged ({error}). Get the file again."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _as_utf8(path: Path, encoding: str | None) -> Iterator[bytes]:
    # One --encoding serves all files of a command, and some of them may be UTF-8.
    if encoding is not None and _encoding_of(b"", encoding) and _is_clearly_utf8(path):
        encoding = None
    return _transcode(raw_blocks(path), str(path), encoding)


def _is_clearly_utf8(path: Path) -> bool:
    decoder, is_ascii = codecs.getincrementaldecoder("utf-8")(), True
    try:
        for block in chain(raw_blocks(path), [b""]):
            is_ascii &= decoder.decode(block, final=not block).isascii()
            if b"\0" in block:
                return False
    except UnicodeDecodeError:
        return False
    return not is_ascii


def _transcode(blocks: Iterator[bytes], source: str, encoding: str | None) -> Iterator[bytes]:
    first = next(blocks, b"")
    for magic, advice in _BINARY.items():
        if first.startswith(magic):
            raise InputError(f"{source} is {advice}.")
    name = _encoding_of(first, encoding)
    decoder, lines = codecs.getincrementaldecoder(name)(), 0
    for block in chain([first], blocks, [b""]):
        try:
            text = decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            raise _undecodable(source, name, error, lines) from None
        if b"\0" in text:
            line = lines + text.count(b"\n", 0, text.index(b"\0")) + 1
            raise InputError(
                f"{source}, line {line} has a NUL byte, so it is not {name} text. If it is text "
                f"in another encoding, name that with {setting('encoding')}."
            )
        lines += _line_count(text)
        yield text


def _line_count(block: bytes) -> int:
    return int(
        np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
    )  # bytes.count is slower


def _encoding_of(start: bytes, given: str | None) -> str:
    if given is not None:
        try:
            b"a".decode(given, "ignore")
        except (LookupError, UnicodeError):
            raise InputError(
                f"Unknown encoding {quoted(given)}. Use a name such as utf-8, cp1252 or cp949."
            ) from None
    for mark, name in _MARKS:
        if start.startswith(mark):
            return name
    if given is not None:
        return given
    even, odd = start[0:4096:2].count(0), start[1:4096:2].count(0)
    if max(even, odd) > 4 * min(even, odd) + len(start[:4096]) // 32:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _undecodable(source: str, name: str, error: UnicodeError, lines: int) -> InputError:
    if not isinstance(error, UnicodeDecodeError):
        return InputError(f"{source} is not {name} text. Name its {setting('encoding')}.")
    data, start = bytes(error.object), error.start
    line = lines + data.count(b"\n", 0, start) + 1
    guess = _guess_encoding(data[: data.find(b"\n", start + 2**16) + 1 or None])
    return InputError(
        f"{source}, line {line}: the byte 0x{data[start]:02x} is not valid {name.upper()}. The "
        f"file may be in {guess}; if so, pass {setting('encoding', guess)}, or save it as UTF-8."
    )


def _guess_encoding(data: bytes) -> str:
    from charset_normalizer import from_bytes

    sample = b" ".join([word for word in data.split() if not word.isascii()][:2000])
    # Western text has a few high bytes among ASCII letters; other scripts have runs of them.
    runs = sum(a > 127 and b > 127 for a, b in pairwise(sample[: 2**16]))
    if 4 * runs > sum(byte > 127 for byte in sample[: 2**16]):
        if best := from_bytes(sample, cp_isolation=list(_LEGACY[1:])).best():
            return str(best.encoding)
    return "cp1252"


def _with_line_feeds(blocks: Iterator[bytes]) -> Iterator[bytes]:
    held = b""
    for block in blocks:
        block = held + block
        # A carriage return at the end may be the first half of a line end.
        kept = max(len(block.rstrip(b"\r")), len(block) - 2)
        block, held = block[:kept], block[kept:]
        if b"\r" in block:
            block = block.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block
    yield b"\n" * len(held)


def read_start(path: Path, encoding: str | None = None) -> str:
    """Enough of a file to tell its format."""
    return next(_with_line_feeds(_as_utf8(path, encoding)))[:4096].decode(errors="ignore")
