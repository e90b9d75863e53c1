"""Running and training models. The only layer that imports torch."""
