"""The corpora of the catalogue, one module each."""
