"""List the English words that are not names: python recipes/common_words.py DATA_FOLDER

A word counts if two training documents have it in lower case, and few capitalise it mid-sentence.
"""

import argparse
import gzip
import re
import sys
from collections import Counter
from pathlib import Path

from outwright.text import lexicon

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
from common import load_rows


def common_words(data: Path) -> list[str]:
    documents: Counter[str] = Counter()
    for row in load_rows(data, "sections_en", "train") + load_rows(data, "literary", "train"):
        documents.update(set(re.findall(r"(?<=[a-z,] )[A-Za-z][a-z]+\b", row["markdown"])))
    words = (word for word, count in documents.items() if word.islower() and count >= 2)
    endings = ["ll", "re", "ve"]
    return sorted({*endings, *(word for word in words if documents[word.title()] <= 2 * documents[word])})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    listed = "\n".join(common_words(parser.parse_args().data)).encode()
    Path(lexicon.__file__).with_name("common_words.txt.gz").write_bytes(gzip.compress(listed, mtime=0))
