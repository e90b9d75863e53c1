"""The one road from inputs to a result: load, pair, resolve, evaluate."""
