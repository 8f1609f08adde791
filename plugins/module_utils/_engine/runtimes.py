"""How an engine lies on disk and is run: as a Python environment, or as an unpacked image."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from .._base.errors import Refusal
from .._host.root import Root
from .._spec.release import Engine
from .environment import Environment
from .execution import Execution
from .image import Image
from .receipts import receipt


class Runtime(Protocol):
    @property
    def folder(self) -> Path: ...

    @property
    def root(self) -> Root:
        """The file system in which its programs run, and in which `vllm` and `python` name them."""

    @property
    def vllm(self) -> str: ...

    @property
    def python(self) -> str: ...

    def packages(self) -> list[Path]:
        """Where on the host its Python packages lie."""

    def files(self) -> Iterator[tuple[str, str]]:
        """Each file that makes it this build, from its folder, with a stamp that any write changes."""

    def own_variables(self) -> dict[str, str]:
        """A release's are laid over these."""

    def search_paths(self, env: Mapping[str, str]) -> dict[str, str]:
        """These are laid over a release's variables, which `env` holds."""

    def command(self) -> str:
        """`vllm`, as a unit starts it."""

    def unit_settings(self, home: str, reads: Sequence[Path]) -> str:
        """The lines that let a unit write to its home and read those folders."""

    def prepare(self) -> None:
        """Before each start of a unit."""

    def run(self, order: Execution) -> None:
        """Raises if it fails."""


def of(folder: Path) -> Runtime:
    known = receipt(folder)
    return Image(folder, known["image"]) if known and "image" in known else Environment(folder)


def exists(runtime: Runtime) -> bool:
    return runtime.root.locate(runtime.vllm).exists()


def find(runtime: Runtime, pattern: str) -> list[Path]:
    """Among its packages."""
    return [path for folder in runtime.packages() for path in sorted(folder.glob(pattern))]


def metadata(runtime: Runtime) -> Path:
    """vLLM's dist-info folder."""
    if not ((found := find(runtime, "vllm-*.dist-info")) and exists(runtime)):
        remedy = "Name one, or give engine= a build to install."
        raise Refusal(f"{runtime.folder} is not an environment with vLLM in it.", remedy)
    return found[0]


def describe(folder: Path) -> Engine:
    version, known = metadata(of(folder)).stem[len("vllm-") :], receipt(folder)
    source, variant = (known["source"], known["lock"]["variant"]) if known else (str(folder), "")
    return Engine(id=folder.name, path=str(folder), version=version, source=source, variant=variant)
