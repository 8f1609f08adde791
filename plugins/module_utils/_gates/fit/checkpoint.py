"""A model's config and the sizes of its tensors, read from a folder or the Hub without fetching the weights."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Collection, Mapping
from concurrent import futures
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..._base import fs, web
from ..._base.errors import Refusal
from ..._base.web import RETRIES
from ..._host.clock import Clock
from ..._weights import model_config, safetensors
from ..._weights.hub import access, repository
from ..._weights.hub.headers import Remote
from ..._weights.model_config import Config
from ..model import speculation
from . import weights
from .geometry import Geometry, Unknown

# Part of a remembered answer's name: raise it when `weights.tally` changes its answers.
TALLY_VERSION = 2
OWN_LIST = "from a published list of its tensors"
PATIENCE = 5
MAX_WEIGHTS_BYTES = 10**15


@dataclass(frozen=True)
class Checkpoint:
    config: Config
    weights: dict[str, int]  # empty if they could not be read
    doubt: str = ""  # why the weights are less than certain
    is_listed: bool = False  # in spite of a doubt, they were summed from this very checkpoint's tensors

    @property
    def has_mtp_weights(self) -> bool | None:
        if self.doubt and not self.is_listed:
            return None
        return any(kind.startswith("mtp_") for kind in self.weights)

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
    is_impatient: bool = False  # someone is waiting for the answer, so a Hub that is not there is not tried again

    def read(self, model: str, revision: str, overrides: Config) -> Checkpoint:
        """`overrides` are the config's, from hf-overrides."""
        if Path(model).is_dir():
            return _from_folder(Path(model), overrides)
        if not repository.REPO_ID.fullmatch(model):
            raise Refusal(f"{model} is neither a folder on this host nor a Hub id.", "Check the name.")
        stored = self.stored.get(model)
        try:
            retries = 0 if stored else RETRIES
            if not repository.is_commit(revision):
                self._require_network()
            commit = repository.resolve(model, revision, endpoint=self.endpoint, token=self.token, retries=retries)
            return self._read_commit(model, commit, overrides)
        except Refusal as refusal:
            if not stored:
                raise
            doubt = f"The figures for {model} are the catalog's, {stored['origin']}. {refusal.cause}"
            config = model_config.merged(stored["config"], overrides)
            return Checkpoint(config, stored["weights"], doubt, is_listed=stored["origin"] == OWN_LIST)

    def read_draft(self, model: str, revision: str) -> Checkpoint:
        try:
            return self.read(model, revision, {})
        except Refusal as refusal:
            raise Refusal(f"The draft cannot be read. {refusal.cause}", refusal.remedy) from refusal

    def _require_network(self) -> None:
        if self.is_impatient and self._outage:
            raise Refusal(self._outage, "Check the network and the proxy, or name a mirror in vllm_model_endpoint.")

    @cached_property
    def _outage(self) -> str:
        base = repository.address(self.endpoint)
        try:
            # In a thread, since no timeout bounds the search for a name.
            Clock().beside(lambda: web.get(base, retries=0, limit=1)).result(PATIENCE)
        except (web.Unreachable, futures.TimeoutError) as error:
            why = error.cause if isinstance(error, Refusal) else f"{base} did not answer within {PATIENCE} s."
            return f"There is no network that leads to the Hub. {why}"
        except Refusal:
            pass  # an error page is an answer too
        return ""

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
            self._require_network()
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
