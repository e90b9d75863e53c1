"""Everything that the user can say about how predictions are scored."""

from __future__ import annotations

from dataclasses import dataclass

from spanscore.generated.policy import Policy
from spanscore.protocols.protocol import ProtocolChoice
from spanscore.scoring.options import Options
from spanscore.settings import TEXT, Settings, option


@dataclass(frozen=True)
class ScoringSettings(Settings):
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


SCORING = (ProtocolChoice.group(), Options.group(), Policy.group(), ScoringSettings.group())
