"""A scored run, its record and its folder."""
