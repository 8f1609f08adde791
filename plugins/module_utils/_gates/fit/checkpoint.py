"""A model's config and the sizes of its tensors, read from a folder or the Hub without fetching the weights."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..._base import fs
from ..._base.errors import Refusal
from ..._base.web import RETRIES
from ..._weights import model_config, safetensors
from ..._weights.hub import access, repository
from ..._weights.hub.headers import Remote
from ..._weights.model_config import Config
from ..model import speculation
from . import weights
from .geometry import Geometry, Unknown

# Part of a remembered answer's name: raise it when `weights.tally` changes its answers.
TALLY_VERSION = 2
MAX_WEIGHTS_BYTES = 10**15


@dataclass(frozen=True)
class Checkpoint:
    config: Config
    weights: dict[str, int]  # empty if they could not be read
    doubt: str = ""  # why the weights are less than certain

    @property
    def geometry(self) -> Geometry | None:
        with contextlib.suppress(Unknown):
            return Geometry.of(self.config)
        return None

    def sized(self, total: int | None) -> Checkpoint:
        """With a total in place of headers that could not be read."""
        if total and total > MAX_WEIGHTS_BYTES:
            raise Refusal("The model's weights are given as more than a petabyte.", "Check weights_bytes.")
        if not total or (self.weights and not self.doubt):
            return self
        doubt = "The weights are a total divided evenly, so tensors that every GPU holds whole are undercounted."
        return Checkpoint(self.config, weights.from_total(total, self.geometry), doubt)


@dataclass(frozen=True)
class Reader:
    endpoint: str | None = None
    token: str | None = field(default=None, repr=False)
    stored: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    hub_cache: Path | None = None
    memory: Path | None = None
    remember: bool = True

    def read(self, model: str, revision: str, overrides: Config) -> Checkpoint:
        """`overrides` are the config's, from hf-overrides."""
        if Path(model).is_dir():
            return _from_folder(Path(model), overrides)
        if not repository.REPO_ID.fullmatch(model):
            raise Refusal(f"{model} is neither a folder on this host nor a Hub id.", "Check the name.")
        stored = self.stored.get(model)
        try:
            retries = 0 if stored else RETRIES
            commit = repository.resolve(model, revision, endpoint=self.endpoint, token=self.token, retries=retries)
            return self._read_commit(model, commit, overrides)
        except Refusal as refusal:
            if not stored:
                raise
            doubt = f"The figures for {model} are the catalog's, {stored['origin']}. {refusal.cause}"
            return Checkpoint(model_config.merged(stored["config"], overrides), stored["weights"], doubt)

    def read_draft(self, model: str, revision: str) -> Checkpoint:
        try:
            return self.read(model, revision, {})
        except Refusal as refusal:
            raise Refusal(f"The draft cannot be read. {refusal.cause}", refusal.remedy) from refusal

    def _read_commit(self, repo: str, commit: str, overrides: Config) -> Checkpoint:
        name = f"{fs.fingerprint([repo, commit, overrides, TALLY_VERSION])}.json"
        if self.memory and self.remember:
            access.shut_memory(self.memory)
        with contextlib.suppress(ValueError, TypeError, OSError):  # what cannot be recalled is read again
            if self.memory:
                return Checkpoint(**fs.read_json(self.memory / name))
        found = None
        with contextlib.suppress(Refusal, OSError):  # the weights gate will mend a damaged file
            if self.hub_cache:
                found = _from_folder(repository.snapshot_folder(self.hub_cache, repo, commit), overrides)
        if not found or found.doubt:
            found = _from_hub(Remote(repo, commit, self.endpoint, self.token), overrides)
        if self.memory and self.remember:
            with contextlib.suppress(OSError):
                fs.write(self.memory / name, json.dumps(asdict(found)), 0o600)
        return found


def _from_folder(folder: Path, overrides: Config) -> Checkpoint:
    config = model_config.merged(model_config.read(folder), overrides)
    index = speculation.read_index(folder)
    shards = sorted(set(index.values())) if index else _shards([path.name for path in folder.iterdir()])
    if not shards or not all((folder / name).is_file() for name in shards):
        return Checkpoint(config, {}, f"{folder} lacks some or all of the safetensors files.")
    headers = safetensors.together(safetensors.read(folder / name)[0] for name in shards)
    return Checkpoint(config, weights.tally(headers, model_config.layer_count(config)))


def _from_hub(remote: Remote, overrides: Config) -> Checkpoint:
    sizes = remote.sizes()

    def load(name: str) -> Config:
        return model_config.parse(f"{name} of {remote.repo}", remote.read(name, model_config.MAX_BYTES + 1))

    if (written := model_config.assembled(sizes, load)) is None:
        return Checkpoint({}, {}, f"{remote.repo} has no config.json or params.json.")
    config = model_config.merged(written, overrides)
    if not (shards := _shards(sizes)):
        total = sum(size for name, size in sizes.items() if name.startswith("pytorch_model"))
        return Checkpoint(config, {}, f"{remote.repo} has no safetensors files.").sized(total)
    return Checkpoint(config, weights.tally(remote.headers(shards), model_config.layer_count(config)))


def _shards(names: Collection[str]) -> list[str]:
    """Some repositories hold their weights twice, the second time as consolidated.safetensors or in a folder."""
    found = sorted(name for name in names if name.endswith(".safetensors") and "/" not in name)
    return [name for name in found if name.startswith("model")] or found
