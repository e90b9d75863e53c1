"""One system over one dataset."""
