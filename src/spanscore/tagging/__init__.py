"""Between sentences and a token classifier's subwords and labels, without torch."""
