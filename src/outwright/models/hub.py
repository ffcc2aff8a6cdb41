"""Finding a model's original files, in a folder or on the Hugging Face hub."""

import json
import logging
import re
from contextlib import nullcontext
from pathlib import Path

from outwright.errors import ModelError
from outwright.files import cache_folder
from outwright.progress import log

_WANTED = ["*.json", "*.jinja", "*.txt", "*.model", "README.md"]
_WEIGHTS = (["model*.safetensors"], ["pytorch_model*.bin"], ["adapter_model.safetensors"])
_CONFIGS = ("config.json", "adapter_config.json")
_OTHER_FORMATS = ["onnx/*", "openvino/*", "original/*", "runs/*"]
NO_ROOM = re.compile(
    "No space left on device|Disk quota exceeded|File too large|not enough space on the disk"
)


def model_folder(name: str) -> Path:
    """The folder that holds the model `name`, downloaded if it isn't on this machine yet."""
    if Path(name).is_dir():
        if not any((Path(name) / config).is_file() for config in _CONFIGS):
            if (Path(name) / "checkpoints").is_dir():
                raise ModelError(f"The training in {name} hasn't finished. Run its command again to resume.")
            raise ModelError(f"The folder {name} holds no config.json, so it is not a Hugging Face model.")
        return Path(name)
    if Path(name).is_absolute() or name.startswith((".", "~")):
        raise ModelError(f"The model folder {name} doesn't exist.")
    try:
        return _downloaded(name) or _download(name)
    except ModelError:
        raise
    except Exception as error:  # The hub client raises its own errors, its HTTP library's and the disk's.
        cause = " ".join(str(error).split())[:300]
        raise ModelError(
            f"Can't download the model {name}. Check its name, the network and the free disk space, or give "
            f"a folder; for a model on a server, add --base-url. The cause: {cause}"
        ) from error


def model_files(folder: Path) -> list[Path]:
    """The files in `folder` that can bear on what its model does."""
    patterns = [*_WANTED, "*.safetensors", "*.bin"]
    found = {file for pattern in patterns for file in folder.glob(pattern) if file.is_file()}
    return sorted((file for file in found if not file.name.startswith(".")), key=lambda file: file.name)


def adapter_base(folder: Path) -> str | None:
    """The model that the PEFT adapter in `folder` was trained on, or None if it holds a whole model."""
    config = folder / "adapter_config.json"
    if not config.is_file():
        return None
    try:
        return str(json.loads(config.read_bytes())["base_model_name_or_path"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise ModelError(f"{config} doesn't name the adapter's base model: {error}") from error


def base_folder(folder: Path) -> Path:
    """The folder of the whole model: `folder` itself, or the one beneath its adapters."""
    seen = {folder.resolve()}
    while base := adapter_base(folder):
        try:
            below = model_folder(base)
        except ModelError as error:
            raise ModelError(f"{folder} is an adapter, and needs the model {base}. {error}") from error
        if (folder := below).resolve() in seen:
            raise ModelError(f"The adapter in {folder} is its own base. Correct its adapter_config.json.")
        seen.add(folder.resolve())
    return folder


def local_folder(name: str) -> Path | None:
    """The model's folder if it is on this machine already. Nothing is downloaded."""
    if Path(name).is_dir():
        return Path(name)
    return _downloaded(name) if re.fullmatch(r"\w+([.-]\w+)*(/\w+([.-]\w+)*)?", name) else None


def _downloaded(name: str) -> Path | None:
    """The model's folder, if its configuration, tokenizer and weights are all in the hub's cache."""
    from huggingface_hub import try_to_load_from_cache

    for file in _CONFIGS:
        config = try_to_load_from_cache(name, file)
        if isinstance(config, str) and _is_whole(Path(config).parent):
            return Path(config).parent
    return None


def _is_whole(snapshot: Path) -> bool:
    if _unfinished_mark(snapshot).exists():
        return False
    weights = [file for patterns in _WEIGHTS for file in snapshot.glob(patterns[0])]
    for index in snapshot.glob("model.safetensors.index.json"):
        weights += [snapshot / shard for shard in json.loads(index.read_bytes())["weight_map"].values()]
    has_tokenizer = any(snapshot.glob("tokenizer*")) or adapter_base(snapshot) is not None
    return has_tokenizer and bool(weights) and all(file.exists() for file in weights)


def _unfinished_mark(snapshot: Path) -> Path:
    """Stands while we download, since a small file can be missing after the weights have come."""
    return cache_folder() / "downloading" / snapshot.name


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    for weights in _WEIGHTS:
        patterns = _WANTED + weights
        with disable_progress_bars():
            files = snapshot_download(
                name, allow_patterns=patterns, ignore_patterns=_OTHER_FORMATS, dry_run=True
            )
        if any(Path(file.filename).match(weights[0]) for file in files):
            break
    else:
        raise ModelError(f"{name} holds no weights in transformers' format. For a GGUF model, use a server.")
    size = sum(file.file_size or 0 for file in files if file.will_download)
    if size > 1e6:
        log.info("Downloading %s (%.0f MB). This happens once.", name, size / 1e6)
    mark = _unfinished_mark(Path(files[0].commit_hash))
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.touch()
    with nullcontext() if size > 1e6 and log.isEnabledFor(logging.INFO) else disable_progress_bars():
        folder = snapshot_download(name, allow_patterns=patterns, ignore_patterns=_OTHER_FORMATS)
    mark.unlink(missing_ok=True)
    return Path(folder)
