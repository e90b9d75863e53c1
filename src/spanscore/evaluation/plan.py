"""Which settings hold: the user's, then those that a run recorded, then the dataset's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

from spanscore.annotation.schemes import split_tag
from spanscore.errors import InputError, listing, warn
from spanscore.generated.policy import Policy
from spanscore.protocols.protocol import PLAIN, Protocol, ProtocolChoice
from spanscore.scoring.evidence import differing
from spanscore.scoring.options import Options
from spanscore.scoring.signature import DESCRIPTIVE, describe
from spanscore.settings import NAMES, TEXT, Settings, option

if TYPE_CHECKING:
    from spanscore.corpora.source import Source
    from spanscore.runs.record import RunRecord

# These say how a run's predictions are to be read, so each run has its own.
_ABOUT_PREDICTIONS = ("scheme", "suffix", "prediction_map", "threshold")


@dataclass(frozen=True)
class ScoringSettings(Settings):
    """Everything that the user can say about how predictions are scored."""

    TITLE = "Analysis"

    by: str | None = option(
        None,
        TEXT._replace(form="FIELD"),
        "Also score each value of this field of the records, or each document.",
    )
    choice: ProtocolChoice = ProtocolChoice()
    options: Options = Options()
    policy: Policy = Policy()

    @property
    def is_stated(self) -> bool:
        return bool(self.choice.stated or self.options.stated or self.policy.stated)


def sensitive_option() -> Any:
    return option(None, NAMES, "The reference types that must be hidden. Default: all.")


SCORING = (ProtocolChoice.group(), Options.group(), Policy.group(), ScoringSettings.group())


@dataclass(frozen=True)
class SystemFacts:
    """What is known of the system beyond its predictions.

    `types` are those that it can predict. `only_model` and `only_data` found no partner when it
    ran on `dataset`. It gave no prediction below `least_confidence`.
    """

    types: frozenset[str] = frozenset()
    dataset: str = ""
    only_model: Sequence[str] = ()
    only_data: Sequence[str] = ()
    least_confidence: float = 0.0


@dataclass(frozen=True)
class Plan:
    """The settings in force. `given` are the options before the protocol fills in its defaults."""

    protocol: Protocol = PLAIN
    given: Options = Options()
    policy: Policy = Policy()
    by: str | None = None
    system: SystemFacts = field(default_factory=SystemFacts)
    covers_gaps: bool = False  # since the references were read that way

    @cached_property
    def options(self) -> Options:
        return self.protocol.options(self.given)

    @property
    def needs_text(self) -> bool:
        """Whether the counts depend on the tokens' text, and not only on their places."""
        return self.options.needs_text or self.protocol.removes_spaces

    def for_model(self, references_scheme: str) -> Plan:
        """For a system that is run here. Both sides' tags have their names by then."""
        given = self.given.without("labels").unless_stated(scheme_references=references_scheme)
        return replace(self, given=given).renaming({})

    def with_scheme(self, scheme: str | None) -> Plan:
        """A tagger knows the scheme of its labels."""
        given = self.given.stating(scheme=scheme, suffix=False) if scheme else self.given
        return replace(self, given=given)

    def renaming(self, aliases: Mapping[str, str | None]) -> Plan:
        """The user's own map of predicted types goes before these."""
        return replace(self, given=self.given.renaming({**aliases, **self.given.stated_renames}))


def resolve(
    user: ScoringSettings, recorded: RunRecord | None = None, dataset: Source | None = None
) -> Plan:
    """`recorded` is the run that made the predictions, and `dataset` has the references."""
    protocol = _protocol(user.choice, recorded, dataset)
    given, policy, system = user.options, user.policy, SystemFacts()
    if recorded:
        earlier = protocol.in_place_of(recorded.scoring, recorded.options)
        if dataset and (dataset.scheme != "auto" or recorded.data.corpus):
            earlier = earlier.without("scheme_references")  # a catalogue's, and not the user's
        given = given.over(earlier)
        if dataset and "scheme" in earlier.stated - user.options.stated:
            given = given.unless_stated(scheme_references=dataset.scheme)
        policy = policy.over(recorded.policy) if recorded.policy else policy
        system = _recorded_facts(recorded)
    if dataset and dataset.scheme != "auto":
        given = given.unless_stated(scheme_references=dataset.scheme)
    covers_gaps = bool(dataset and dataset.plan and dataset.plan.options.cover_gaps)
    return Plan(protocol, given, policy, user.by, system, covers_gaps)


def agreeing(
    user: ScoringSettings,
    records: Mapping[str, RunRecord | None],
    dataset: Source,
    must_agree: bool,
) -> Mapping[str, RunRecord | None]:
    """Systems on one dataset are scored alike, so recorded options hold only if all have them."""
    ways = {name: _way(resolve(user, record, dataset)) for name, record in records.items()}
    if all(way == next(iter(ways.values())) for way in ways.values()):
        return records
    runs = [(name, record.data.name) for name, record in records.items() if record]
    for (first, its_data), (second, data) in combinations(runs if must_agree else (), 2):
        if data == its_data and (found := differing(ways[first], ways[second], DESCRIPTIVE)):
            raise InputError(
                f"{first} and {second} are not comparable: they differ in {listing(found)}. What "
                "they recorded is not set aside unasked: pass the options that hold for both."
            )
    choice = user.choice if user.choice.protocol else ProtocolChoice()
    kept = {}
    for name, record in records.items():
        kept[name] = record and replace(
            record, scoring=choice, options=record.options.only(*_ABOUT_PREDICTIONS)
        )
        if lost := differing(ways[name], _way(resolve(user, kept[name], dataset)), DESCRIPTIVE):
            warn(
                f"The systems were not all made with the same options, so these of {name} were "
                f"set aside: {listing(lost)}. To use an option for all of them, pass it."
            )
    return kept


def _way(plan: Plan) -> dict[str, str]:
    """The settings that make two results comparable."""
    options, protocol = plan.options, plan.protocol
    way = {"protocol": protocol.name, "match": options.match, "repair": options.repair}
    way |= describe(options) | dict(protocol.settings())
    return {name: value for name, value in way.items() if name not in DESCRIPTIVE}


def _protocol(user: ProtocolChoice, recorded: RunRecord | None, dataset: Source | None) -> Protocol:
    if recorded and not user.protocol:
        was_default = recorded.scoring.protocol == (recorded.data.corpus or "none")
        if not (was_default and dataset and dataset.protocol != "none"):
            user = user.over(recorded.scoring)
    if recorded and not dataset and recorded.data.options.level == "coarse":
        if user.level == "fine":
            raise InputError("This run holds coarse references, so it has no fine level.")
    return user.for_source(dataset) if dataset else user.find()


def _recorded_facts(record: RunRecord) -> SystemFacts:
    types = frozenset(split_tag(label)[1] for label in record.model_details.get("labels", ()))
    # 1.0.0 kept no doubts, and its lists are not those that were warned of.
    unmatched = (record.unmatched_types or {}) if record.doubts is not None else {}
    only_model, only_data = unmatched.get("model", ()), unmatched.get("data", ())
    return SystemFacts(types, record.data.name, only_model, only_data, record.least_confidence)
