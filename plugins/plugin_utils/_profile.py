"""A profile: a model's repository, and how to serve it on each card."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..module_utils._errors import Refusal, suggestion
from ..module_utils._host.gpus import CARDS
from ..module_utils._hub.repository import REPO_ID
from . import _profile_yaml
from ._settings import Settings, mapping


@dataclass(frozen=True)
class Profile:
    name: str
    repo: str
    revision: str = "main"
    settings: Settings = field(default_factory=Settings)
    hardware: dict[str, Settings] = field(default_factory=dict)


def read(path: Path) -> Profile:
    with located(f"The profile {path} cannot be used."):
        data = _profile_yaml.load(path)
        if not isinstance(data, dict):
            raise Refusal("It is not a mapping.", "It needs at least a line like `repo: org/name`.")
        _require_known(data, ("repo", "revision", "description", "hardware", *Settings.KEYS), "key")
        repo = data.get("repo")
        if not isinstance(repo, str) or not REPO_ID.fullmatch(repo):
            raise Refusal("It has no repo." if repo is None else f"Its repo is {repo!r}.", "Write `repo: org/name`.")
        cards = mapping("hardware", data.get("hardware"))
        _require_known(cards, CARDS.values(), "card")
        hardware = {}
        for card, entry in cards.items():
            with located(f"Under hardware.{card}:"):
                _require_known(mapping(card, entry), Settings.KEYS, "key")
                hardware[card] = Settings.parse(entry or {})
        revision = _profile_yaml.as_written(data.get("revision")) or "main"
        return Profile(path.stem.lower(), repo, str(revision), Settings.parse(data), hardware)


@contextlib.contextmanager
def located(where: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{where} {refusal.cause}", refusal.remedy) from None


def _require_known(data: dict[Any, Any], known: Collection[str], what: str) -> None:
    for key in data:
        if key not in known:
            raise Refusal(f"'{key}' is not a known {what}.{suggestion(str(key), known)}", f"Use {', '.join(known)}.")
