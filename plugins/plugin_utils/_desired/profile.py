"""A profile: a model's repository, and how to serve it on each card."""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...module_utils._base.bounded import abridged
from ...module_utils._base.errors import Refusal, suggestion
from ...module_utils._engine import source
from ...module_utils._host.cards import CARDS
from ...module_utils._spec.lock import Lock
from ...module_utils._spec.release import is_folder
from ...module_utils._weights.hub.repository import REPO_ID
from .._variable_names import place_in_profile
from . import profile_files, profile_lock, profile_yaml, recipe
from .settings import Settings, mapping

FOR_PEOPLE = ("description", "source", "run_by_others_on")
WEIGHTS = ("repo", "path", "revision")
KEYS = ("name", *WEIGHTS, "adapters", "files", "engine", "lock", *FOR_PEOPLE, "hardware", *Settings.KEYS)
ADAPTER_NAME = r"\w[\w.:@/+-]{0,99}"
MOST_ADAPTERS = 64
MAX_TEXT = 2000


@dataclass(frozen=True)
class Adapter:
    repo: str
    revision: str = "main"
    custom: list[dict[str, Any]] = field(default_factory=list)  # its own smoke checks

    @property
    def written(self) -> dict[str, Any]:
        return {**origin(self.repo, self.revision), **({"smoke": {"custom": self.custom}} if self.custom else {})}


@dataclass(frozen=True)
class Profile:
    name: str
    repo: str  # a Hub id, or a folder on the hosts
    revision: str = "main"
    settings: Settings = field(default_factory=Settings)
    hardware: dict[str, Settings] = field(default_factory=dict)
    engine: str = ""
    lock: Lock | None = None
    adapters: dict[str, Adapter] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    folder: Path = field(default=Path(), compare=False)  # on the controller, where those lie

    @property
    def written(self) -> dict[str, Any]:
        """What `parse` reads back as this one."""
        found = {
            "name": self.name,
            **origin(self.repo, self.revision),
            "adapters": {name: each.written for name, each in self.adapters.items()},
            "files": self.files,
            "engine": self.engine,
            **self.settings.written,
            "hardware": {card: each.written for card, each in self.hardware.items()},
            "lock": self.lock and profile_lock.written(self.lock),
        }
        return {key: value for key, value in found.items() if value}

    def layers(self, gpus: Sequence[Mapping[str, Any]]) -> list[Settings]:
        """Its own settings, and then those for these cards, if they are all of one kind."""
        cards = {gpu["card"] for gpu in gpus}
        entry = self.hardware.get(cards.pop()) if len(cards) == 1 else None
        return [self.settings, *([entry] if entry else [])]


def hub_id(text: str) -> tuple[str, str]:
    """The repository and revision in an id or a pasted address. The repository is empty if it is neither."""
    address = re.fullmatch(r"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/([^/?#]+/[^/?#]+)(/[^?#]*)?([?#].*)?", text)
    repo = address[1] if address else text.rstrip("/")
    page = re.match(r"/(?:tree|blob|commit)/([^/]+)", address[2] or "") if address else None
    return repo if REPO_ID.fullmatch(repo) else "", unquote(page[1]) if page else "main"


def read(path: Path, variant: str = "") -> Profile:
    """The file may also be a vLLM recipe, of which `variant` picks one checkpoint."""
    with located(f"The profile {path} cannot be used."):
        data = profile_yaml.load(path)
        if variant or recipe.is_recipe(data):
            data = recipe.to_profile(data, variant or "default")
        return parse(data, "-".join(filter(None, [path.stem, variant])).lower(), path.parent)


def parse(data: Any, default_name: str = "", folder: Path = Path()) -> Profile:
    if not isinstance(data, dict):
        raise Refusal("It is not a mapping.", "It needs at least a line like `repo: org/name`.")
    _require_keys(data, KEYS)
    repo, revision = _weights(data)
    cards = mapping("hardware", data.get("hardware"))
    require_known(cards, CARDS, "card")
    hardware = {}
    for card, entry in cards.items():
        with located(f"Under hardware.{card}:"):
            _require_keys(mapping(card, entry), Settings.KEYS)
            hardware[card] = Settings.parse(entry or {}, folder)
    name, engine = (_text(key, data.get(key)) for key in ("name", "engine"))
    if engine:
        source.kind_of(engine)
    with located("Under lock:"):
        lock = profile_lock.parse(mapping("lock", data.get("lock")), engine)
    settings = Settings.parse(data, folder)
    carried = (_adapters(mapping("adapters", data.get("adapters"))), profile_files.parse(data.get("files") or []))
    return Profile(name.lower() or default_name, repo, revision, settings, hardware, engine, lock, *carried, folder)


def host_folder(written: str) -> str:
    if not (is_folder(written) and written.isprintable() and written.strip("/")):
        raise Refusal(f"Its path is {abridged(repr(written))}.", "Write the whole path of a folder on the hosts.")
    return "/" + posixpath.normpath(written).lstrip("/")


def _weights(data: Mapping[str, Any]) -> tuple[str, str]:
    """The repository or the folder, and the revision."""
    given, path, revision = data.get("repo"), _text("path", data.get("path")), _text("revision", data.get("revision"))
    if path and given:
        raise Refusal("It has both repo and path.", "Keep one of them.")
    if path:
        return host_folder(path), revision or "main"
    repo, pasted_revision = hub_id(given.strip() if isinstance(given, str) else "")
    if not repo:
        remedy = "Write `repo: org/name`, or `path: /folder` for weights on the hosts."
        raise Refusal("It has no repo." if given is None else f"Its repo is {given!r}.", remedy)
    return repo, revision or pasted_revision


def origin(repo: str, revision: str) -> dict[str, str]:
    return {"path" if is_folder(repo) else "repo": repo, "revision": revision}


def _adapters(written: Mapping[Any, Any]) -> dict[str, Adapter]:
    if len(written) > MOST_ADAPTERS:
        raise Refusal(f"It has more than {MOST_ADAPTERS} adapters.", "Divide them among several services.")
    found = {}
    for key, entry in written.items():
        if not re.fullmatch(ADAPTER_NAME, name := str(profile_yaml.as_written(key)), re.ASCII):
            raise Refusal(f"An adapter cannot be called {name!r}.", "Use up to 100 letters, digits, dots, - and _.")
        with located(f"Under adapters.{name}:"):
            is_short, is_path = isinstance(entry, str), str(entry).strip().startswith(("/", ".", "~"))
            data = {"path" if is_path else "repo": entry} if is_short else mapping("It", entry)
            require_known(data, (*WEIGHTS, "smoke"), "key")
            require_known(mapping("smoke", data.get("smoke")), ("custom",), "setting")
            found[name] = Adapter(*_weights(data), Settings.parse(data).smoke.get("custom") or [])
    return dict(sorted(found.items()))


def _text(key: str, value: Any) -> str:
    text = "" if value is None else str(profile_yaml.as_written(value)).strip()
    if isinstance(value, (bool, list, Mapping)) or len(text) > MAX_TEXT or not text.isprintable():
        raise Refusal(f"Its {key} is {abridged(repr(value))}.", f"Write one line of up to {MAX_TEXT} characters.")
    return text


def _require_keys(data: Mapping[Any, Any], known: Collection[str]) -> None:
    for key in data:
        if key not in known and (place := place_in_profile(str(key))):
            raise Refusal(f"'{key}' is not a known key.", place)
    require_known(data, known, "key")


def local_path(written: str) -> Path:
    try:
        return Path(written).expanduser()
    except (RuntimeError, ValueError) as error:
        cause = f"{abridged(ascii(written))} begins with the home of an unknown account."
        raise Refusal(cause, "Write the whole path.") from error


@contextlib.contextmanager
def located(where: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{where} {abridged(refusal.cause, 1000)}".lstrip(), refusal.remedy) from None


def require_known(data: Mapping[Any, Any], known: Collection[str], what: str) -> None:
    for key in data:
        if key not in known:
            raise Refusal(f"'{key}' is not a known {what}.{suggestion(str(key), known)}", f"Use {', '.join(known)}.")
