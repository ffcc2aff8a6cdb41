import functools
import json
import os
import resource
import shutil
import subprocess

import numpy as np
import pytest
from click.testing import CliRunner
from conftest import SMALL_MODEL
from filelock import FileLock
from safetensors.numpy import save_file

from outwright.cli import main
from outwright.errors import ModelError
from outwright.models import store
from outwright.models.engine import EngineGenerator
from outwright.models.hub import model_folder
from outwright.models.loading import ENGLISH_EMBEDDER, load_generator
from outwright.models.protocol import Message, Request


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTWRIGHT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "models"


@pytest.fixture
def conversions(cache, monkeypatch):
    """The names converted so far, by a converter that copies the weights."""
    names = []

    def convert(name, kind, source, target):
        names.append(name)
        target.mkdir()
        shutil.copy(source / "model.safetensors", target / "model.bin")
        (target / store.MANIFEST).write_text('{"precision": "int8"}')

    monkeypatch.setattr(store, "_run_converter", convert)
    return names


def install(folder, weights=b"one"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text("{}")
    (folder / "model.safetensors").write_bytes(weights)
    return str(folder)


def kept(cache):
    return sorted(file.read_bytes() for file in cache.glob("*/model.bin"))


def test_a_half_precision_adapter_with_no_tokenizer_is_converted_once_wherever_it_lies(
    tmp_path, cache, small_model, monkeypatch
):
    (tmp_path / "first").mkdir()
    config = {"peft_type": "LORA", "r": 2, "lora_alpha": 2, "target_modules": ["v_proj"]}
    (tmp_path / "first" / "adapter_config.json").write_text(
        json.dumps(config | {"base_model_name_or_path": SMALL_MODEL, "task_type": "CAUSAL_LM"})
    )
    chance = np.random.default_rng(0)
    weights = {
        f"base_model.model.model.layers.{layer}.self_attn.v_proj.lora_{half}.weight": chance.normal(
            0, 0.12, shape
        ).astype(np.float16)
        for layer in range(30)
        for half, shape in (("A", (2, 576)), ("B", (192, 2)))
    }
    save_file(weights, tmp_path / "first" / "adapter_model.safetensors")
    monkeypatch.setenv("OUTWRIGHT_BACKEND", "engine")
    question = [Request((Message("user", "Describe a harbour."),), 24)]

    first = load_generator(tmp_path / "first")
    assert isinstance(first, EngineGenerator)
    assert first.generate(question) != small_model.generate(question)

    shutil.copytree(tmp_path / "first", tmp_path / "second", copy_function=shutil.copy)
    (tmp_path / "second" / "__init__.py").touch()
    monkeypatch.delattr(store, "_run_converter")
    assert load_generator(tmp_path / "second").generate(question) == first.generate(question)
    assert len(list(cache.glob("*/model.bin"))) == 1


def test_an_upgrade_deletes_the_old_copy_once_no_environment_uses_it(tmp_path, cache, conversions):
    for environment in ("a", "b", "deleted"):
        store.converted(install(tmp_path / environment), "generator")
    shutil.rmtree(tmp_path / "deleted")
    store.converted(install(tmp_path / "a", b"two"), "generator")
    assert kept(cache) == [b"one", b"two"]
    store.converted(install(tmp_path / "b", b"two"), "generator")
    assert kept(cache) == [b"two"]
    assert len(conversions) == 2


@pytest.mark.parametrize("size", [3, 2_000_000])
def test_new_weights_of_the_same_size_and_date_are_noticed(tmp_path, cache, size):
    def key(byte):
        name = install(tmp_path / "model", byte * size)
        os.utime(tmp_path / "model" / "model.safetensors", (0, 0))
        return store.model_key(name, "generator")

    assert key(b"a") != key(b"b") != key(b"a") == key(b"a")


def test_an_adapter_is_converted_again_when_the_folder_beneath_it_changes(tmp_path, cache):
    (tmp_path / "adapter_config.json").write_text(
        json.dumps({"base_model_name_or_path": install(tmp_path / "base")})
    )
    before = store.model_key(str(tmp_path), "generator")
    install(tmp_path / "base", b"two")
    assert store.model_key(str(tmp_path), "generator") != before


def test_a_damaged_conversion_names_its_remedy(tmp_path, conversions):
    name = install(tmp_path / "model")
    (store.converted(name, "generator").folder / store.MANIFEST).write_text("{")
    with pytest.raises(ModelError, match="outwright models clear folder-"):
        store.converted(name, "generator")


def test_a_disk_that_fills_during_conversion_leaves_nothing(cache, monkeypatch):
    model_folder(ENGLISH_EMBEDDER)
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))
    monkeypatch.setattr(subprocess, "run", functools.partial(subprocess.run, preexec_fn=limit))
    with pytest.raises(ModelError, match=r"File too large\. Make room"):
        store.converted(ENGLISH_EMBEDDER, "encoder")
    assert not [path for path in cache.iterdir() if path.is_dir()]


def test_the_command_lists_and_clears_only_our_copies(tmp_path, cache, conversions):
    def models(*arguments):
        return CliRunner().invoke(main, ["models", *arguments])

    assert models().stdout == "No models are kept yet.\n"
    folders = {
        name: store.converted(install(tmp_path / name, name.encode() * 500_000), "generator").folder
        for name in ("kept", "gone", "named", "busy")
    }
    shutil.rmtree(tmp_path / "gone")
    (cache / "cut-0123456789ab~1.partial").mkdir()
    (theirs := cache / "theirs-0123456789ab").mkdir()
    rows = [line.split() for line in models().stdout.splitlines()]
    assert [str(tmp_path / "kept"), "ready", "2", "MB"] in rows
    assert [str(tmp_path / "gone"), "unused", "2", "MB"] in rows
    assert ["cut", "unfinished", "0", "MB"] in rows

    assert models("clear", "named", "misspelt").exit_code == 2
    assert models("clear", "--unused").stdout.count("Deleted") == 2
    assert models("clear", "named").stdout.count("Deleted") == 1
    assert [name for name, folder in folders.items() if folder.exists()] == ["kept", "busy"]
    with FileLock(f"{folders['busy']}.lock"):
        assert "another run" in models("clear").stderr
    assert models("clear").stdout.endswith("Freed 2 MB.\n")
    assert list(cache.iterdir()) == [theirs]
    assert (tmp_path / "kept" / "model.safetensors").exists()
