"""Files with a token per line or row."""
