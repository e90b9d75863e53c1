"""The runner as a script: `python scripts/run_ner.py MODEL DATA` is `spanscore run MODEL DATA`."""

import sys

from spanscore.cli.main import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
