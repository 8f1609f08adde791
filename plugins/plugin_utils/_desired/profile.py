"""A profile: a model's repository, and how to serve it on each card."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...module_utils._base.bounded import abridged
from ...module_utils._base.errors import Refusal, suggestion
from ...module_utils._host.cards import CARDS
from ...module_utils._weights.hub.repository import REPO_ID
from . import profile_yaml, recipe
from .settings import Settings, mapping

FOR_PEOPLE = ("description", "source", "run_by_others_on")


@dataclass(frozen=True)
class Profile:
    name: str
    repo: str
    revision: str = "main"
    settings: Settings = field(default_factory=Settings)
    hardware: dict[str, Settings] = field(default_factory=dict)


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
        if not isinstance(data, dict):
            raise Refusal("It is not a mapping.", "It needs at least a line like `repo: org/name`.")
        require_known(data, ("repo", "revision", *FOR_PEOPLE, "hardware", *Settings.KEYS), "key")
        given = data.get("repo")
        repo, pasted_revision = hub_id(given.strip() if isinstance(given, str) else "")
        if not repo:
            raise Refusal("It has no repo." if given is None else f"Its repo is {given!r}.", "Write `repo: org/name`.")
        cards = mapping("hardware", data.get("hardware"))
        require_known(cards, CARDS, "card")
        hardware = {}
        for card, entry in cards.items():
            with located(f"Under hardware.{card}:"):
                require_known(mapping(card, entry), Settings.KEYS, "key")
                hardware[card] = Settings.parse(entry or {})
        revision = profile_yaml.as_written(data.get("revision")) or pasted_revision
        name = "-".join(filter(None, [path.stem, variant])).lower()
        return Profile(name, repo, str(revision), Settings.parse(data), hardware)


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
