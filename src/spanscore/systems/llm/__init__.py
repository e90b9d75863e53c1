"""Prompted language models, local or on a server."""
