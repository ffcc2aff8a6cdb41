"""Words, sentences and languages, in any script."""
