"""Rendering for the terminal, documents, HTML and the web app."""
