"""Finds the profile that `model=` names."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import Refusal, suggestion
from ...module_utils._spec.release import is_folder
from . import profile, profile_yaml
from .profile import Profile

BUILT_IN = Path(__file__).resolve().parents[3] / "models"
SUFFIXES = (".yml", ".yaml")


def entries(folders: Sequence[str] = ()) -> dict[str, Path]:
    """The operator's folders hide the built-in catalog, and later ones hide earlier ones."""
    found: dict[str, Path] = {}
    for folder in (BUILT_IN, *map(profile.local_path, folders)):
        if not folder.is_dir():
            raise Refusal(f"The catalog {folder} is not a folder on the controller.", "Correct vllm_pivot_catalogs.")
        found.update({path.stem.lower(): path for path in sorted(folder.iterdir()) if path.suffix.lower() in SUFFIXES})
    return found


def name_of(model: str) -> str:
    """The catalog's name for a repository that it has. Anything else stays as it is."""
    return next((name for name, path in entries().items() if profile.read(path).repo == model), model)


def stored_checkpoints(repos: Sequence[str]) -> dict[str, Any]:
    stored = profile_yaml.load(BUILT_IN / "stored/checkpoints.yml")
    return {repo: stored[repo] for repo in repos if repo in stored}


def find(model: str, folders: Sequence[str] = ()) -> Profile:
    catalog = entries(folders)
    others = "a profile's path, a Hub id such as org/name, the whole path of a folder on the hosts"
    choices = f"Give -e model= {others}, or one of: {', '.join(sorted(catalog))}."
    if not model:
        raise Refusal("No model was named.", choices)
    if model.lower() in catalog:
        return profile.read(catalog[model.lower()])
    file, variant = (model, "") if model.lower().endswith(SUFFIXES) else model.rpartition("#")[::2]
    if file.lower().endswith(SUFFIXES):
        path = profile.local_path(file).absolute()
        if not path.is_file():
            raise Refusal(f"There is no profile at {path} on the controller.", choices)
        return profile.read(path, variant)
    if is_folder(model):
        folder = profile.host_folder(model)
        return Profile(name=folder.rpartition("/")[2].lower(), repo=folder)
    repo, revision = profile.hub_id(model)
    if "/" in repo:
        return Profile(name=repo.partition("/")[2].lower(), repo=repo, revision=revision)
    raise Refusal(f"There is no model '{model}' in the catalog.{suggestion(model, catalog)}", choices)
