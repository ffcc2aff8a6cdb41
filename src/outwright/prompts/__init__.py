"""Every prompt, for inference and training alike."""
