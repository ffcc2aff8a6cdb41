"""Finding a model's original files, in a folder or on the Hugging Face hub."""

import json
import logging
import re
import shutil
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

from filelock import FileLock

from outwright.errors import ModelError
from outwright.files import cache_folder
from outwright.progress import log

_WANTED = ["*.json", "*.jinja", "*.txt", "*.model", "README.md"]
_WEIGHTS = (["model*.safetensors"], ["pytorch_model*.bin"], ["adapter_model.safetensors"])
_CONFIGS = ("config.json", "adapter_config.json")
_OTHER_FORMATS = ["onnx/*", "openvino/*", "original/*", "runs/*"]
_MAKE_ROOM = "Make room (`outwright models` shows what is kept), or set HF_HOME to a folder on another disk."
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
        raise ModelError(f"Can't download the model {name}: {_explain(error)}") from error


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


def our_downloads() -> dict[str, Path]:
    """The models that Outwright downloaded, or began to, and that are still in the hub's cache."""
    names = [
        record.name.removeprefix("models--").replace("--", "/") for record in _records().glob("models--*")
    ]
    return {name: _download_folder(name) for name in sorted(names) if _download_folder(name).is_dir()}


def _records() -> Path:
    return cache_folder() / "downloads"


def _download_folder(name: str) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE).expanduser() / f"models--{name.replace('/', '--')}"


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
    _remove_abandoned_parts(_download_folder(name))
    _check_room(name, size)
    if size > 1e6:
        log.info("Downloading %s (%.0f MB). This happens once.", name, size / 1e6)
    mark = _unfinished_mark(Path(files[0].commit_hash))
    for record in (mark, _records() / _download_folder(name).name):
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()
    is_shown = size > 1e6 and log.isEnabledFor(logging.INFO) and sys.stderr.isatty()
    with nullcontext() if is_shown else disable_progress_bars():
        folder = snapshot_download(name, allow_patterns=patterns, ignore_patterns=_OTHER_FORMATS)
    mark.unlink(missing_ok=True)
    return Path(folder)


def _remove_abandoned_parts(folder: Path) -> None:
    """The hub's client never uses or deletes what a killed download leaves."""
    for part in folder.glob("blobs/*.*.incomplete"):
        # It holds this lock for as long as it is downloading the file.
        lock = FileLock(folder.parent / ".locks" / folder.name / f"{part.name.partition('.')[0]}.lock")
        with suppress(OSError), lock.acquire(blocking=False):
            part.unlink()


def _check_room(name: str, size: int) -> None:
    place = next(folder for folder in _download_folder(name).absolute().parents if folder.is_dir())
    if size > (free := shutil.disk_usage(place).free):
        raise ModelError(
            f"Can't download the model {name}: it needs {size / 1e6:,.0f} MB, and {place} has "
            f"{free / 1e6:,.0f} MB free. {_MAKE_ROOM}"
        )


def _explain(error: BaseException) -> str:
    """The cause of a failed download, and its remedy."""
    from huggingface_hub import constants, errors

    # The client wraps the telling error in vaguer ones.
    while error.__cause__ and not isinstance(error, errors.HfHubHTTPError | errors.HFValidationError):
        error = error.__cause__
    cause = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
    if full := NO_ROOM.search(cause):
        return f"{full[0].lower()}, under {constants.HF_HUB_CACHE}. {_MAKE_ROOM}"
    if isinstance(error, errors.GatedRepoError):
        return "it is gated. Accept its terms on its hub page, then run `hf auth login`."
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return (
            "there is no such folder, and no public model of that name. Check it. For a private model run "
            "`hf auth login`; for a model on a server, add --base-url."
        )
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "it isn't on this machine, and HF_HUB_OFFLINE is set. Unset that, or give a model's folder."
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {error.filename}. Set HF_HOME and OUTWRIGHT_CACHE to folders that you can write."
    return (
        f"the hub can't be reached, or broke off ({cause}). Check the network and run the command again; "
        "finished files are kept. With no network, give a model's folder."
    )
