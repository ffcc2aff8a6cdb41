import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(autouse=True)
def no_outside_server(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("OUTWRIGHT_", "OPENAI_"))]:
        if name != "OUTWRIGHT_CACHE":
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def small_model():
    from outwright.models.loading import load_generator

    return load_generator(SMALL_MODEL)
