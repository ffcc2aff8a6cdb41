import json
import sys
from pathlib import Path

from outwright.models.conversion.classifier import convert_classifier
from outwright.models.conversion.encoder import convert_encoder
from outwright.models.conversion.export import UnsupportedError
from outwright.models.conversion.generator import convert_generator
from outwright.models.store import MANIFEST

_CONVERTERS = {"generator": convert_generator, "encoder": convert_encoder, "classifier": convert_classifier}


def main(kind: str, source: Path, target: Path) -> None:
    try:
        manifest = _CONVERTERS[kind](source, target)
    except UnsupportedError as error:
        target.mkdir(exist_ok=True)
        for file in target.iterdir():
            file.unlink()
        manifest = {"unsupported": str(error)}
    (target / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


if __name__ == "__main__":
    try:
        main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
    except Exception as error:  # The store shows the last line to the user.
        sys.exit(" ".join(f"{type(error).__name__}: {error}".split())[:400])
