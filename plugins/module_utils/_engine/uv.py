"""The calls to uv."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._base.commands import run
from .._base.errors import Refusal
from .._base.secrets import require_no_login
from .._spec.lock import Lock, with_hashes

if sys.version_info >= (3, 11):
    import tomllib
else:
    with contextlib.suppress(ImportError):  # the module reports it
        import tomli as tomllib

REMEDY = "Check the build, the pins, the network and the disk."
OTHER_FILE = (
    "The index now has another file than the one that was locked, or the lock is for another system or Python."
    " Put that file back, or give engine= to move to a new set of packages."
)


@dataclass(frozen=True)
class Build:
    """How to ask for one build of vLLM."""

    version: str
    # By its address where there is one, so that no index can offer a release in its place.
    requirement: str
    variant: str = ""
    index: str = ""
    torch_backend: str = ""


@dataclass(frozen=True)
class Uv:
    root: Path
    cache_dir: str | None = None
    package_index: str = ""
    wheelhouse: str | None = None

    @property
    def environment(self) -> dict[str, str]:
        """Also for the engine's own commands, which call uv themselves."""
        return {
            "UV_SYSTEM_CERTS": "1",
            # uv's default, under root's home, is out of the service account's reach.
            "UV_PYTHON_INSTALL_DIR": str(self.root / ".python"),
            **({"UV_CACHE_DIR": self.cache_dir} if self.cache_dir else {}),
            **os.environ,
            **({"UV_FIND_LINKS": self.wheelhouse} if self.wheelhouse else {}),
            "PATH": f"{Path(sys.executable).parent}:{os.environ.get('PATH', os.defpath)}",
            # An edit to a hard-linked file would reach the cache and every other engine.
            "UV_LINK_MODE": "copy",
            # The service cannot write bytecode, and would compile everything again at each start.
            "UV_COMPILE_BYTECODE": "1",
        }

    def cache(self) -> Path:
        default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "uv")
        return Path(self.environment.get("UV_CACHE_DIR", default))

    def create(self, folder: Path, python: str) -> None:
        arguments = ["venv", "--no-project", "--relocatable", f"--python={python}", str(folder)]
        self._run(arguments, "Set vllm_engine_python to a Python that this host has.")

    def resolve(self, folder: Path, build: Build, pins: Sequence[str]) -> list[str]:
        """Every package with its exact version, except a vLLM that each host fetches from an address of its own."""
        with tempfile.TemporaryDirectory() as scratch:
            wanted = _listed(Path(scratch, "wanted.txt"), [build.requirement, *pins])
            # Overrides, because the transformers that a new model needs is often above vLLM's limit.
            overrides = [f"--overrides={_listed(Path(scratch, 'pins.txt'), pins)}"] if pins else []
            command = ["pip", "compile", f"--python={folder}/bin/python", "--no-header", "--no-annotate"]
            output = Path(scratch, "resolved.txt")
            self._run([*command, *self._sources(build), *overrides, f"--output-file={output}", wanted], REMEDY)
            return [line for line in output.read_text(encoding="utf-8").splitlines() if not line.startswith("vllm @")]

    def hashes(self, folder: Path, build: Build, packages: Sequence[str]) -> dict[str, list[str]]:
        """Only of the files that this host could install, where `--generate-hashes` would list every platform's."""
        with tempfile.TemporaryDirectory() as scratch:
            wanted = _listed(Path(scratch, "wanted.txt"), [build.requirement, *packages])
            command = ["pip", "compile", f"--python={folder}/bin/python", "--no-deps", *self._sources(build)]
            output = Path(scratch, "pylock.toml")
            self._run([*command, f"--output-file={output}", wanted], REMEDY)
            listed = tomllib.loads(output.read_text(encoding="utf-8"))["packages"]
        # A pin to a git repository has no file. Its commit is in the requirement.
        files = {each["name"]: each.get("wheels") or [each.get("archive") or each.get("sdist")] for each in listed}
        found = {name: [(file or {}).get("hashes", {}).get("sha256") for file in each] for name, each in files.items()}
        return {name: sorted(set(each)) for name, each in found.items() if all(each)}

    def install(self, folder: Path, build: Build, lock: Lock) -> None:
        """uv refuses a file that has none of its package's hashes."""
        with tempfile.TemporaryDirectory() as scratch:
            lines = [with_hashes(each, lock) for each in (build.requirement, *lock["packages"])]
            command = ["pip", "install", f"--python={folder}", "--no-deps", "--verify-hashes", *self._sources(build)]
            try:
                self._run([*command, "-r", _listed(Path(scratch, "wanted.txt"), lines)], REMEDY)
            except Refusal as refusal:
                raise Refusal(refusal.cause, OTHER_FILE if "Hash mismatch" in refusal.cause else REMEDY) from refusal

    def install_with_dependencies(self, folder: Path, requirement: str) -> None:
        sources = self._sources(Build("", requirement))
        self._run(["pip", "install", f"--python={folder}", *sources, requirement], "Check the network and the disk.")

    def forget(self, package: str) -> None:
        self._run(["cache", "clean", package], "Check uv's cache.")

    def _sources(self, build: Build) -> list[str]:
        require_no_login("The package index", self.package_index)
        if self.wheelhouse and not Path(self.wheelhouse).is_dir():
            raise Refusal(f"There is no wheelhouse at {self.wheelhouse} on this host.", "Copy it there.")
        if self.wheelhouse and not self.package_index:
            return ["--no-index"]
        # With uv's default, an old copy of a dependency on vLLM's index or torch's hides the newer one on PyPI.
        arguments = ["--index-strategy=unsafe-first-match", *([f"--index={build.index}"] if build.index else [])]
        if self.package_index:
            return [*arguments, f"--default-index={self.package_index}"]
        return [*arguments, *([f"--torch-backend={build.torch_backend}"] if build.torch_backend else [])]

    def _run(self, arguments: Sequence[str], remedy: str) -> None:
        env = self.environment
        run([shutil.which("uv", path=env["PATH"]) or "uv", "--quiet", *arguments], env=env, cwd="/", remedy=remedy)


def _listed(path: Path, requirements: Sequence[str]) -> str:
    path.write_text("".join(f"{line}\n" for line in requirements), encoding="utf-8")
    return str(path)
