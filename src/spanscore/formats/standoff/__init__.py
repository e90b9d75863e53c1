"""A text, with annotation that points into it by character offsets."""
