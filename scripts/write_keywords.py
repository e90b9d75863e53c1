"""Writes what type checkers know of the public functions' keywords, from their declarations."""

import inspect
import re
import sys
from pathlib import Path

import spanscore

STUB = Path(spanscore.__file__).with_name("_keywords.pyi")
_HEAD = """\
# Written by `make keywords` from the options' declarations.
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Protocol, SupportsIndex, TypedDict

from typing_extensions import Unpack as Unpack

class ClassLabel(Protocol):
    @property
    def names(self) -> Any: ...
"""


def stub() -> str:
    classes = {}
    modules = (spanscore, spanscore.data)
    for function in (getattr(module, name) for module in modules for name in module.__all__):
        if inspect.isfunction(function) and (options := getattr(function, "options", None)):
            (name,) = re.findall(r"Unpack\[(\w+)\]", inspect.getsource(function))
            lines = [f"    {key}: {option.kind.nullable}\n" for key, option in options.items()]
            classes[name] = f"\nclass {name}(TypedDict, total=False):\n{''.join(lines)}"
    return _HEAD + "".join(classes[name] for name in sorted(classes))


if __name__ == "__main__":
    STUB.write_text(stub())
    sys.stderr.write(f"Wrote {STUB}\n")
