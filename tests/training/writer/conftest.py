from functools import cache

import pytest
from training.tiny_writers import save_writer


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """The folder of a tiny model, by its architecture."""
    return cache(lambda name: save_writer(tmp_path_factory.mktemp(name), name))


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTWRIGHT_CACHE", str(tmp_path / "cache"))
