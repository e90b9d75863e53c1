"""The Hub Space of `seqeval`."""

from pathlib import Path

from spanscore import load_metric
from spanscore.report.space import build_space, launch

demo = build_space(Path(__file__).parent, lambda: load_metric("seqeval"))

if __name__ == "__main__":
    launch(demo)
