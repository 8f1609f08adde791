"""A profile's `files`, which lie beside it and travel with the release."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from ...module_utils._base import fs
from ...module_utils._base.bounded import abridged
from ...module_utils._base.errors import Refusal
from ...module_utils._spec.release import Files

MOST, MEBIBYTES = 200, 64
INSIDE = "Put it in the profile's folder or below, and write its path from there."


def parse(written: Any) -> list[str]:
    if not isinstance(written, list) or not all(isinstance(each, str) and each.isprintable() for each in written):
        raise Refusal("files must be a list of paths.", "Write it like `files: [templates/chat.jinja]`.")
    names = [posixpath.normpath(each.strip()) for each in written]
    if outside := [name for name in names if name == "." or name.startswith(("/", "~/")) or name.split("/")[0] == ".."]:
        raise Refusal(f"The file {abridged(outside[0])} is not inside the profile's folder.", INSIDE)
    return sorted(set(names))


def digests(folder: Path, names: Sequence[str]) -> dict[str, str]:
    """A folder among `names` stands for all that is in it."""
    found: dict[str, str] = {}
    total = 0
    for path in (each for name in names for each in _listed(folder, folder / name)):
        if len(found) >= MOST or (total := total + path.stat().st_size) > MEBIBYTES << 20:
            cause = f"The profile's files are more than {MOST}, or larger than {MEBIBYTES} MiB."
            raise Refusal(cause, "List fewer. Weights go under `path` or `adapters`.")
        found[str(path.relative_to(folder))] = fs.digest(path)
    return dict(sorted(found.items()))


def placed(settings: Mapping[str, Any], files: Files | None) -> dict[str, Any]:
    """Each value that names a file, or a folder of them, gets its place on the host."""
    if not files:
        return dict(settings)
    known = {str(each) for name in files.digests for each in (name, *PurePosixPath(name).parents)} - {"."}

    def place(text: str) -> str:
        return f"{files.folder}/{name}" if (name := posixpath.normpath(text)) in known else text

    # A parser or a model may well be called as a folder is.
    return {key: it if key.endswith(("-name", "-parser")) else _mapped(it, place) for key, it in settings.items()}


def unplaced(settings: Mapping[str, Any], files: Files | None) -> dict[str, Any]:
    return dict(_mapped(settings, lambda text: text.removeprefix(f"{files.folder}/")) if files else settings)


def write(folder: Path, contents: Mapping[str, bytes], *, dry_run: bool = False) -> bool:
    """Beside a profile that the collection writes. Returns whether any was missing."""
    paths = {folder / name: content for name, content in contents.items()}
    if other := [path for path, content in paths.items() if path.exists() and path.read_bytes() != content]:
        raise Refusal(f"{other[0]} is not the file that the release has.", "Write the profile to another folder.")
    missing = [path for path in paths if not path.exists()]
    for path in [] if dry_run else missing:
        fs.write(path, paths[path])
    return bool(missing)


def _listed(folder: Path, path: Path) -> Iterator[Path]:
    if not path.resolve().is_relative_to(folder.resolve()):
        raise Refusal(f"{path} leads out of the profile's folder.", INSIDE)
    if path.is_file():
        yield path
    elif inside := sorted(_visible(path.iterdir())) if path.is_dir() else []:
        yield from (each for inner in inside for each in _listed(folder, inner))
    else:
        raise Refusal(f"The profile lists {path}, which is {'empty' if path.exists() else 'not there'}.", INSIDE)


def _visible(paths: Iterable[Path]) -> Iterator[Path]:
    """What an editor or Python leaves behind must not make a new release."""
    return (each for each in paths if not (each.name.startswith((".", "__pycache__")) or each.name.endswith("~")))


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _mapped(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_mapped(each, change) for each in value]
    return change(value) if isinstance(value, str) else value
