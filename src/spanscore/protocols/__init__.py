"""How each benchmark is scored."""
