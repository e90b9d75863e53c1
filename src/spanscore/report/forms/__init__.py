"""The parts of the Gradio pages: controls, readers of pasted text, and results."""
