"""A model's files: finding or downloading them, and reading their tensors."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from lessonlib.nn.arrays import Array

SHARD_LIST = "model.safetensors.index.json"
FILES = [
    "model*.safetensors", SHARD_LIST, "config.json", "generation_config.json", "tokenizer.json",
    "tokenizer_config.json", "chat_template.jinja", "modules.json", "1_Pooling/config.json",
]  # fmt: skip


def read_json(path: Path) -> Any:
    """A settings file's content. An absent file has no settings."""
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from error


def _weight_files(folder: Path) -> list[Path]:
    shards = set(read_json(folder / SHARD_LIST).get("weight_map", {}).values())
    return [folder / name for name in sorted(shards) or ["model.safetensors"]]


def _missing(folder: Path) -> list[str]:
    needed = [folder / "config.json", folder / "tokenizer.json", *_weight_files(folder)]
    return [path.name for path in needed if not path.exists()]


def cached(name: str) -> Path | None:
    """The folder of a model that has been downloaded whole."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json")
    return (
        Path(config).parent
        if isinstance(config, str) and not _missing(Path(config).parent)
        else None
    )


def locate(name_or_folder: str | Path, vet: Callable[[dict[str, Any]], object]) -> Path:
    """The model's folder. `vet` may refuse its config before any weights are downloaded."""
    folder = Path(name_or_folder).expanduser()
    if not folder.is_dir():
        if isinstance(name_or_folder, Path) or name_or_folder.startswith((".", "/", "~")):
            raise FileNotFoundError(f"There is no folder {folder}.")
        folder = cached(name_or_folder) or _download(name_or_folder, vet)
    if (folder / "config.json").exists():
        vet(read_json(folder / "config.json"))
    if missing := _missing(folder):
        raise FileNotFoundError(f"{name_or_folder} has no {', '.join(missing)}.")
    return folder


def _download(name: str, vet: Callable[[dict[str, Any]], object]) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    def fetched(download: Callable[[], Any]) -> Path:
        try:
            return Path(download())
        except Exception as error:  # the hub's HTTP errors have no common base class
            raise OSError(
                f"{name} is not on this machine and could not be downloaded "
                f"({type(error).__name__}). Check the name and the network. "
                "`lessonlib fetch` gets the course's models ahead of time."
            ) from error

    vet(read_json(fetched(lambda: hf_hub_download(name, "config.json"))))
    return fetched(lambda: snapshot_download(name, allow_patterns=FILES))


class _TensorFile:
    """float32 tensors are used where they lie, mapped from the file: nothing is read until needed.

    safetensors would copy them, which takes longer than all the rest of a first answer.
    """

    def __init__(self, path: Path) -> None:
        try:
            self._checked = safe_open(path, "numpy", backend="pread")
        except SafetensorError as error:
            raise ValueError(
                f"{path} is damaged ({error}). Delete it and fetch it again."
            ) from error
        self.names = self._checked.keys()
        whole = np.asarray(np.memmap(path, mode="r"))
        end = 8 + int.from_bytes(whole[:8].tobytes(), "little")  # a length, a JSON header, the data
        self._header, self._data = json.loads(whole[8:end].tobytes()), whole[end:]

    def read(self, name: str) -> Array:
        entry = self._header[name]
        if entry["dtype"] == "F32":
            mapped = self._data[slice(*entry["data_offsets"])].view("<f4").reshape(entry["shape"])
            if mapped.flags.aligned:  # BLAS cannot use the others
                return mapped
        if entry["dtype"] == "BF16":
            import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, and is slow to import)
        return self._checked.get_tensor(name).astype(np.float32, copy=False)


class Tensors:
    """A checkpoint's tensors in float32, by their names without the family's prefix."""

    def __init__(self, folder: Path, prefix: str) -> None:
        self._places = {}
        for file in map(_TensorFile, _weight_files(folder)):
            for name in file.names:
                current = name.replace("Norm.gamma", "Norm.weight").replace(
                    "Norm.beta", "Norm.bias"
                )
                self._places[current.removeprefix(prefix)] = file, name

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> Array:
        if name not in self:
            raise ValueError(f"The checkpoint has no tensor {name}, which its config calls for.")
        file, stored_as = self._places[name]
        return file.read(stored_as)
