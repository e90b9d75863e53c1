"""The highest threshold at which a redactor leaks no more than a target."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from spanscore.analysis.calibration import NOTE, threshold_figure
from spanscore.analysis.masking import Masking
from spanscore.analysis.statistic import LEAKS
from spanscore.annotation.arrays import Array
from spanscore.errors import setting, warn
from spanscore.scoring.scores import figure_name
from spanscore.tables import Table, Tabular, percent

# A share that equals its target meets it, whatever its last bit.
_ROUNDING = 1e-9


@dataclass(frozen=True, repr=False)
class ThresholdChoice(Tabular):
    """The highest `threshold` that meets the `targets`, and the four `shares` that it gives.

    If none does, `met` is false, `threshold` is `None`, and `shares` has the least leaks.
    """

    targets: Mapping[str, float]
    threshold: float | None
    shares: Mapping[str, float]
    verdict: str

    @property
    def met(self) -> bool:
        """Whether some threshold meets the targets."""
        return self.threshold is not None

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints under `redaction`, as `choice`."""
        return {**asdict(self), "met": self.met}

    def tables(self) -> list[Table]:
        """One table, of each share beside its target."""
        rows = [
            [figure_name(name), percent(share), percent(self.targets.get(name))]
            for name, share in self.shares.items()
        ]
        notes = [self.verdict, *[NOTE] * self.met]
        return [Table(["figure", "share", "target"], rows, title="Threshold", notes=notes)]


def highest_threshold(
    masking: Masking, is_sensitive: Array, document_of: Array, targets: Mapping[str, float]
) -> float | None:
    characters, mentions = masking.hidden_up_to(is_sensitive)
    documents = np.full(len(document_of), np.inf)
    np.minimum.at(documents, document_of[masking.references.sentence], mentions)
    limits = dict(zip(LEAKS, (characters, mentions, documents), strict=True))
    highest = 1.0
    for name, target in targets.items():
        rising = np.sort(limits[name][np.isfinite(limits[name])])
        may_leak = math.floor(target * len(rising) + _ROUNDING)
        highest = float(rising[may_leak:].min(initial=highest))
    return highest if highest >= 0 else None


def choice_of(
    masking: Masking,
    targets: Mapping[str, float],
    threshold: float | None,
    shares: Mapping[str, float],
) -> ThresholdChoice:
    if threshold is None:
        least = " and ".join(f"a {figure_name(n)} of {percent(shares[n])}%" for n in targets)
        verdict = f"No threshold meets the target. The least, with every mask kept, is {least}."
        warn(verdict)
    else:
        shown = float(threshold_figure(threshold, masking.confidences))
        verdict = f"The highest threshold that meets the target: {setting('threshold', shown)}"
    return ThresholdChoice(targets, threshold, shares, verdict)
