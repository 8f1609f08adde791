"""Installs one vLLM build into an environment of its own, whole or not at all."""

from __future__ import annotations

import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from .. import _files
from .._commands import run
from .._errors import Refusal
from . import source as sources
from .environment import Engine, describe


@dataclass(frozen=True)
class Wanted:
    source: str
    root: Path
    variant: str = ""
    index: str = sources.INDEX
    python: str = "3.12"
    cache_dir: str | None = None


def ensure(wanted: Wanted, *, dry_run: bool = False) -> tuple[Engine, bool]:
    """The engine, and whether it had to be installed."""
    source = wanted.source
    if source == "nightly":
        source = sources.nightly_commit(wanted.index, wanted.variant)
    if sources.kind_of(source) == "folder":
        return describe(Path(source)), False
    folder = wanted.root / _name(source, wanted.variant)
    if folder.exists():
        return describe(folder), False
    if dry_run:
        return Engine(id=folder.name, path=str(folder), version=None, source=source), True
    with _files.locked(wanted.root / ".lock"):
        if not folder.exists():
            _install(wanted, source, folder)
    return describe(folder), True


def _name(source: str, variant: str) -> str:
    kind = sources.kind_of(source)
    if kind in ("commit", "version"):
        return "-".join(filter(None, [f"g{source[:12]}" if kind == "commit" else source.lstrip("v"), variant]))
    if kind == "wheel" and not Path(source).is_file():
        raise Refusal(f"There is no wheel at {source} on this host.", "Copy it there, or give its URL.")
    content = _files.digest(Path(source)) if kind == "wheel" else _files.fingerprint(source)
    return re.sub(r"[^\w.]", "-", sources.wheel_version(source)) + f"-{content[:8]}"


def _requirement(wanted: Wanted, source: str) -> tuple[str, list[str]]:
    """The version to expect, and what to ask uv for.

    Builds from vLLM's index are asked for by the wheel's address, so no other index can offer a release instead.
    """
    kind = sources.kind_of(source)
    if kind == "version" and not wanted.variant:
        return source.lstrip("v"), [f"vllm=={source.lstrip('v')}"]
    arguments = [source]
    if kind in ("commit", "version"):
        index = sources.build_index(wanted.index, source.lstrip("v"), wanted.variant)
        arguments = [sources.wheel_url(index), f"--extra-index-url={index}"]
    version = sources.wheel_version(arguments[0])
    # The wheel and torch must be built for the same CUDA. A wheel that names none goes with PyPI's torch.
    named = re.search(r"[+.](cpu|cu\d+)$", version)
    if backend := named[1] if named else wanted.variant:
        arguments.append(f"--torch-backend={backend}")
    return version, arguments


def _install(wanted: Wanted, source: str, folder: Path) -> None:
    expected, requirement = _requirement(wanted, source)
    partial = wanted.root / ".partial"
    shutil.rmtree(partial, ignore_errors=True)
    uv = shutil.which("uv", path=f"{Path(sys.executable).parent}:{os.environ.get('PATH', '')}") or "uv"
    env = {
        "UV_SYSTEM_CERTS": "1",
        # uv's default, under root's home, is out of the service account's reach.
        "UV_PYTHON_INSTALL_DIR": str(wanted.root / ".python"),
        **({"UV_CACHE_DIR": wanted.cache_dir} if wanted.cache_dir else {}),
        **os.environ,
    }
    try:
        create = [uv, "venv", "--quiet", "--no-project", "--relocatable", f"--python={wanted.python}", str(partial)]
        run(create, env=env, remedy="Set vllm_engine_python to a Python that this host has.")
        # Copies, because an edit to a hard-linked file would reach the cache and every other engine. Bytecode,
        # because the service cannot write it and would compile everything again at each start.
        install = [uv, "pip", "install", "--quiet", f"--python={partial}", "--link-mode=copy", "--compile-bytecode"]
        run(
            [*install, *requirement],
            env=env,
            remedy="Nothing was installed. Check the build, the network and the disk.",
        )
        if (found := describe(partial)["version"]) != expected:
            raise Refusal(f"vLLM {expected} was asked for and {found} was installed.", "Check the package indexes.")
        (partial / "source.txt").write_text(source + "\n")
        run(["sync", "--file-system", partial])
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
