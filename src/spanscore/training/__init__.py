"""Fine-tuning and recipes."""
