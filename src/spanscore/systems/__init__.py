"""Whatever predicts: taggers, language models and functions."""
