"""Sentence boundaries."""

import sentencex


def sentence_spans(text: str, language: str = "en") -> list[tuple[int, int]]:
    """The offsets of each sentence of `text`, without the white space around it."""
    spans = []
    for found in sentencex.get_sentence_boundaries(language, text):
        piece = text[found["start_index"] : found["end_index"]]
        if piece.strip():
            start = found["start_index"] + len(piece) - len(piece.lstrip())
            spans.append((start, start + len(piece.strip())))
    return spans


def split_sentences(text: str, language: str = "en") -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text, language)]
