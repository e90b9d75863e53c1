"""The Hub Space of `redaction`."""

from pathlib import Path

from spanscore import load_metric
from spanscore.report.space import build_space, launch

demo = build_space(Path(__file__).parent, lambda: load_metric("redaction"))

if __name__ == "__main__":
    launch(demo)
