"""Mentions in the text that a language model generated."""
