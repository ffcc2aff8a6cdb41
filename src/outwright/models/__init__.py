"""Models behind one protocol: the int8 CPU engine, transformers, and OpenAI-compatible servers."""
