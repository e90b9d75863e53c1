"""GLiNER, which tags whatever types it is given."""
