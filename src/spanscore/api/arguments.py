"""The types of the data that public functions take."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import SupportsIndex

# A file, a folder or the name of a dataset.
Location = str | os.PathLike[str]
# That, or records in Python: a list, a `datasets.Dataset`, or a mapping of splits or columns.
Data = Location | Iterable[Mapping[str, object]] | Mapping[str, Iterable[object]]
# The others have an entry per sentence, in lists, arrays, tensors or columns of a dataset.
TagRows = Iterable[Iterable[str | SupportsIndex]]
SpanRows = Iterable[Iterable[Sequence[object] | Mapping[str, object]]]
TokenRows = Iterable[Iterable[str]]
Texts = Iterable[str]
Values = Iterable[object]
