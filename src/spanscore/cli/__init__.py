"""The `spanscore` command."""
