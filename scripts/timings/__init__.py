"""The parts of `make benchmark`. Each module lists its own in `PARTS`."""
