"""The keys of a JSON file, for the callers that do not take a plan yet."""

from spanscore.formats.infer.marks import json_fields
from spanscore.formats.input_file import InputFile


class Glance(InputFile):
    @property
    def json_keys(self) -> frozenset[str]:
        return frozenset(json_fields(self))
