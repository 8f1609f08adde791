"""Finds the profile that `model=` names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from ..module_utils._errors import Refusal, suggestion
from ..module_utils._hub.repository import REPO_ID
from . import _profile
from ._profile import Profile

BUILT_IN = Path(__file__).resolve().parents[2] / "models"
SUFFIXES = (".yml", ".yaml")


def entries(folders: Sequence[str] = ()) -> dict[str, Path]:
    """The operator's folders hide the built-in catalog, and later ones hide earlier ones."""
    found: dict[str, Path] = {}
    for folder in (BUILT_IN, *(Path(folder).expanduser() for folder in folders)):
        if not folder.is_dir():
            raise Refusal(f"The catalog {folder} is not a folder on the controller.", "Correct vllm_pivot_catalogs.")
        found.update({path.stem.lower(): path for path in sorted(folder.iterdir()) if path.suffix in SUFFIXES})
    return found


def find(model: str, folders: Sequence[str] = ()) -> Profile:
    catalog = entries(folders)
    choices = f"Give -e model= a profile's path, a Hub id such as org/name, or one of: {', '.join(sorted(catalog))}."
    if not model:
        raise Refusal("No model was named.", choices)
    if model.lower() in catalog:
        return _profile.read(catalog[model.lower()])
    if model.endswith(SUFFIXES):
        path = Path(model).expanduser().absolute()
        if not path.is_file():
            raise Refusal(f"There is no profile at {path} on the controller.", choices)
        return _profile.read(path)
    repo = re.sub(r"^https?://(huggingface\.co|hf\.co)/", "", model).rstrip("/")
    if "/" in repo and REPO_ID.fullmatch(repo):
        return Profile(name=repo.partition("/")[2].lower(), repo=repo)
    raise Refusal(f"There is no model '{model}' in the catalog.{suggestion(model, catalog)}", choices)
