"""Converting a Hugging Face model for the engine. Runs as a process of its own, started by the store."""
