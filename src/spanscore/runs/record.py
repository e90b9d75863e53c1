"""The run record: what made a run, and how it was scored. Only this module knows its keys."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from spanscore.analysis.cost import Cost
from spanscore.corpora.request import CorpusOptions
from spanscore.generated.policy import Policy
from spanscore.protocols.protocol import ProtocolChoice
from spanscore.scoring.options import Options

Json = Mapping[str, Any]
# A stored run has these even where they are null.
_ALWAYS_STORED = ("policy", "shared_types", "seen", "usage")
_DATA_KEYS = ("name", "split", "limit", "language")


@dataclass(frozen=True)
class DataRecord:
    """`provenance` says where the data came from, in the terms of its loader."""

    name: str = ""
    split: str | None = None
    limit: int | None = None
    language: str | None = None
    options: CorpusOptions = CorpusOptions()
    provenance: Json = field(default_factory=dict)

    @classmethod
    def from_dict(cls, stored: Json) -> DataRecord:
        rest = dict(stored)
        plain = {name: rest.pop(name) for name in _DATA_KEYS if name in rest}
        return cls(**plain, options=CorpusOptions.parse(rest.pop("options", {})), provenance=rest)

    def to_dict(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in _DATA_KEYS}
        return {**plain, "options": self.options.to_record(), **self.provenance}

    @property
    def revision(self) -> str | None:
        return self.provenance.get("revision")

    @property
    def is_modified(self) -> bool:
        return bool(self.provenance.get("modified"))

    @property
    def corpus(self) -> str | None:
        """Its name in the catalogue, if it is from there and not a file of such a name."""
        return self.name.partition("/")[0] if "modified" in self.provenance else None

    @property
    def is_transformed(self) -> bool:
        return "transform" in self.provenance

    @property
    def is_changed_copy(self) -> bool:
        """Whether `robustness` made it from other data, with which it must not be pooled."""
        return "change" in self.provenance


@dataclass(frozen=True)
class BenchmarkCell:
    """`benchmark` is a digest that marks cells as seeds of one system, wherever they are moved."""

    dataset: str
    setting: str
    seed: int
    folder: str
    benchmark: str = ""


@dataclass(frozen=True)
class SharedTypes:
    """The main score, called `name`, over the types that both the model and the data have."""

    types: list[str]
    name: str
    value: float
    micro: Json


@dataclass(frozen=True)
class RunRecord:
    """Scored files have only `model` and `data`, and pooled runs only `model` and `datasets`.

    `inputs` is a digest of everything that decides the result. `others` holds unknown keys.
    `doubts` are the warnings from reading the data and running the model; 1.0.0 kept none.
    `input` says whether the data came as `text` or as `tokens`, which 1.0.0 did not record.
    """

    model: str = ""
    model_details: Json = field(default_factory=dict)
    data: DataRecord = field(default_factory=DataRecord)
    datasets: list[str] | None = None
    sentences: int | None = None
    input: str | None = None
    scoring: ProtocolChoice = ProtocolChoice()
    options: Options = Options()
    policy: Policy | None = None
    type_mapping: Mapping[str, str | None] | None = None
    unmatched_types: Mapping[str, list[str]] | None = None
    shared_types: SharedTypes | None = None
    seen: Mapping[str, float | None] | None = None
    usage: Mapping[str, int] | None = None
    timing: Json | None = None
    price: Sequence[float] | None = None
    doubts: list[str] | None = None
    seed: int | None = None
    inputs: str | None = None
    training: Json | None = None
    trained_on_data: bool | None = None
    cell: BenchmarkCell | None = None
    packages: Mapping[str, str] | None = None
    others: Json = field(default_factory=dict)

    @classmethod
    def from_dict(cls, stored: Json) -> RunRecord:
        values = {name: stored[name] for name in _KEYS if stored.get(name) is not None}
        values |= {name: read(values[name]) for name, read in _READERS.items() if name in values}
        details = dict(values.pop("model", {}))
        others = {name: value for name, value in stored.items() if name not in _KEYS}
        return cls(str(details.pop("name", "")), details, **values, others=others)

    def to_dict(self) -> dict[str, Any]:
        is_stored = self.sentences is not None
        values = {name: getattr(self, name) for name in _KEYS} | {
            "model": {"name": self.model, **self.model_details},
            "data": None if self.datasets else self.data.to_dict(),
            "scoring": self.scoring.stated_values() if is_stored else None,
            "options": self.options.to_record() if is_stored else None,
            "policy": self.policy and self.policy.to_record(),
            "shared_types": self.shared_types and asdict(self.shared_types),
            "cell": self.cell and asdict(self.cell),
        }
        kept = _ALWAYS_STORED if is_stored else ()
        return {k: v for k, v in values.items() if v is not None or k in kept} | dict(self.others)

    def on_other_data(self, data: DataRecord) -> RunRecord:
        """What still holds when the predictions are scored against references from elsewhere."""
        usage = self.usage and {**self.usage, "sentences": self.sentences or 0}
        costs: dict[str, Any] = {"usage": usage, "timing": self.timing, "price": self.price}
        return RunRecord(self.model, self.model_details, data, **costs)

    @property
    def selected_on(self) -> str | None:
        return (self.training or {}).get("selected_on")

    @property
    def least_confidence(self) -> float:
        """Below this, the system gave no predictions."""
        return float(self.model_details.get("threshold") or 0)

    @property
    def cost(self) -> Cost | None:
        """Runs of earlier releases have no timing, and some servers count no tokens."""
        cost, usage = _known(Cost)(self.timing or {}), self.usage or {}
        prompt, answer = (usage.get(name, 0) for name in ("prompt_tokens", "completion_tokens"))
        if prompt or answer:
            cost = replace(cost, prompt_tokens=prompt, completion_tokens=answer)
            if self.price and (sentences := usage.get("sentences", self.sentences)):
                total = (prompt * self.price[0] + answer * self.price[1]) / 1_000_000
                cost = replace(
                    cost, price=tuple(self.price), per_thousand_sentences=1000 * total / sentences
                )
        return None if cost == Cost() else cost

    @property
    def truncated_outputs(self) -> int:
        return (self.usage or {}).get("truncated_outputs", 0)


def without_commit(model: Json) -> Json:
    """A model as 1.0.0 described it. The digest of its weights still tells it from others."""
    return {**{key: value for key, value in model.items() if key != "base_model"}, "revision": None}


def is_whole_record(stored: Any) -> bool:
    needed = {"data": dict, "model": dict, "scoring": dict, "options": dict, "sentences": int}
    return isinstance(stored, dict) and all(isinstance(stored.get(k), t) for k, t in needed.items())


def _known(kind: Any) -> Any:
    return lambda stored: kind(**{f.name: stored[f.name] for f in fields(kind) if f.name in stored})


_KEYS = tuple(f.name for f in fields(RunRecord) if f.name not in ("model_details", "others"))
_READERS = {
    "data": DataRecord.from_dict,
    "scoring": ProtocolChoice.parse,
    "options": Options.parse,
    "policy": lambda stored: Policy.parse({**stored, "known_types": stored.get("ontology")}),
    "shared_types": _known(SharedTypes),
    "cell": _known(BenchmarkCell),
}
