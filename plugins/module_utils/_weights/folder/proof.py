"""Whether a folder of the operator's holds a whole model or adapter that the service can read."""

from __future__ import annotations

import os
import re
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._base import commands, waivers
from ..._base.checks import Check, check, verdict
from ..._base.errors import Refusal
from ..._base.progress import Report, silent, size
from ..._host import accounts, cell
from .. import adapter, model_config
from ..hub import structure
from ..hub.loading import Loader
from . import content
from .content import STILL_COPYING, Content

PRIVATE_TO_A_UNIT = cell.TEMPORARY[:2]
NUMBERED = re.compile(r"(.+)-\d+-of-(\d{1,9})(\.\w+)")
# Some programs give a file its whole size before they fill it. No trained checkpoint ends in so many zeros.
SMALLEST_TAIL, LARGEST_TAIL = 256 << 10, 32 << 20
NAMES_A_CALL = 200


@dataclass(frozen=True)
class Wanted:
    path: Path
    user: str
    is_adapter: bool = False
    loader: Loader = field(default_factory=Loader)
    rehash: bool = False
    waived: Sequence[str] = ()


def prove(wanted: Wanted, *, remember: bool, report: Report = silent) -> dict[str, Any]:
    """The cheap checks come first, so that half a copy is not hashed. Links are resolved, since one may be moved."""
    folder = _located(wanted.path)
    found = Content(folder)
    names = sorted(found.stamps)
    _require_kind(wanted, folder, names)
    _require_readable(folder, names, wanted.user)
    checks: list[Check] = [
        {**each, "detail": f"In {folder}: {each['detail']}", "remedy": STILL_COPYING}
        if each["status"] == "fail"
        else each
        for each in waivers.apply(_structure(wanted, folder, names), wanted.waived)
    ]
    if verdict(checks) == "fail":
        return {"checks": checks}
    if wanted.rehash:
        found.forget()
    hashes = found.hashes(report=report)
    if remember:
        found.remember(hashes)
    digest, total = content.digest(hashes), sum(int(each.split()[0]) for each in hashes.values())
    files = check("files", "pass", f"{folder} holds {len(names)} files, {size(total)}, with the digest {digest[:12]}.")
    return {"path": str(folder), "digest": digest, "hashes": hashes, "checks": [files, *checks]}


def _located(path: Path) -> Path:
    folder = Path(os.path.realpath(path))
    if not folder.is_dir():
        what = "is a file" if folder.exists() else "is not on this host"
        raise Refusal(f"{path} {what}.", "Name the folder that holds the weights, and put it on every host.")
    if any(folder.is_relative_to(each) for each in PRIVATE_TO_A_UNIT):
        raise Refusal(f"{folder} is in a temporary folder, which a service cannot see.", "Move it, as to /srv.")
    return folder


def _require_kind(wanted: Wanted, folder: Path, names: Sequence[str]) -> None:
    if not names:
        raise Refusal(f"{folder} holds no model's files.", "Copy them there, or mount its storage.")
    if wanted.is_adapter:
        adapter.Adapter.read(folder)
        return
    if adapter.CONFIG_FILE in names and model_config.CONFIG_FILE not in names:
        raise Refusal(f"{folder} holds an adapter.", "Serve its base model, and list it under `adapters`.")
    model_config.read(folder)
    if not (wanted.loader.sources(names) or wanted.loader.asked_format == "dummy"):
        raise Refusal(f"{folder} holds no weights that vLLM would load.", STILL_COPYING)


def _require_readable(folder: Path, names: Sequence[str], user: str) -> None:
    """By trying, since modes do not show all that a file server decides. A new account has no more than `nobody`."""
    with tempfile.TemporaryDirectory() as scratch:
        account = commands.as_user(user if accounts.find(user) else "nobody", scratch)
        argvs = [["ls", folder]] + [
            ["head", "--bytes=1", *(folder / name for name in names[first : first + NAMES_A_CALL])]
            for first in range(0, len(names), NAMES_A_CALL)
        ]
        for argv in argvs:
            if (done := commands.attempt(argv, **account)).returncode:  # type: ignore[arg-type]
                said = done.stderr.partition("\n")[0].partition(": ")[2]
                remedy = "Let it read the files and enter each folder on the way, as with `chmod -R a+rX`."
                raise Refusal(f"The account {user} cannot read {folder}: {said}.", remedy)


def _structure(wanted: Wanted, folder: Path, names: Sequence[str]) -> Iterator[Check]:
    if index := structure.index_of(names):
        yield structure.shards(index, set(structure.weight_map(folder, index).values()), names, names)
    else:
        yield from _counted(names)
    yield from structure.headers(folder, names, wanted.loader)[0]
    for name in names:
        if name.endswith((".bin", ".pt", ".pth")) and _is_cut_archive(folder / name):
            yield check("headers", "fail", f"{name} is cut short.")
        elif name.endswith(".safetensors") and not wanted.is_adapter and _ends_unfilled(folder / name):
            yield check("filled", "fail", f"{name} has its whole size, but its end holds only zeros.")


def _counted(names: Sequence[str]) -> Iterator[Check]:
    """The index is often the last file to be copied."""
    series = Counter(found.groups() for name in names if (found := NUMBERED.fullmatch(name)))
    for (stem, total, ending), count in series.items():
        if count < int(total):
            yield check("shards", "fail", f"There is no index, and only {count} of {int(total)} {stem}-*{ending}.")


def _is_cut_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) in (b"PK", b"") and not zipfile.is_zipfile(file)


def _ends_unfilled(path: Path) -> bool:
    tail = min(path.stat().st_size // 4, LARGEST_TAIL)
    with path.open("rb") as file:
        file.seek(-tail, os.SEEK_END)
        pieces = iter(lambda: file.read(SMALLEST_TAIL), b"")
        return tail >= SMALLEST_TAIL and not any(piece.strip(b"\0") for piece in pieces)
