"""From the text that a language model generated to spans."""
