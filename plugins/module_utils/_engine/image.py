"""The runtime of an engine that is an unpacked container image. systemd makes it the root of a release's unit."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._base import fs
from .._host import cell, driver, paths, systemd
from .._host.root import Root
from .execution import Execution
from .receipts import Contents
from .stamps import walk

ROOT = "rootfs"
# The checks before a start are the host's programs, and get the same mounts. So each is bound at its own path.
# systemd looks for their working folder in the image too, where the home is not yet.
SETTINGS = """\
RootDirectory={root}
RootDirectoryStartOnly=yes
WorkingDirectory=-{home}
MountAPIVFS=yes
BindPaths={home} -{driver}
BindReadOnlyPaths={reads}
BindReadOnlyPaths={optional}"""


@dataclass(frozen=True)
class Image:
    folder: Path
    contents: Contents

    @property
    def root(self) -> Root:
        return Root(self.folder / ROOT)

    @property
    def vllm(self) -> str:
        return self.contents["vllm"]

    @property
    def python(self) -> str:
        return self.contents["python"]

    def packages(self) -> list[Path]:
        return list(map(self.root.locate, self.contents["packages"]))

    def files(self) -> Iterator[tuple[str, str]]:
        return walk(self.folder, f"{ROOT}/")

    def own_variables(self) -> dict[str, str]:
        return {**self.contents["env"], "TRITON_LIBCUDA_PATH": str(paths.DRIVER)}

    def search_paths(self, env: Mapping[str, str]) -> dict[str, str]:
        """The host's driver comes first, since an image may hold another."""

        def joined(name: str, *first: str) -> str:
            parts = ":".join([*first, env.get(name, ""), self.contents["env"].get(name, "")]).split(":")
            return ":".join(dict.fromkeys(filter(None, parts)))

        programs = joined("PATH", posixpath.dirname(self.vllm), str(paths.DRIVER))
        return {"PATH": programs, "LD_LIBRARY_PATH": joined("LD_LIBRARY_PATH", str(paths.DRIVER))}

    def command(self) -> str:
        return systemd.quote_paths([self.vllm])

    def unit_settings(self, home: str, reads: Sequence[Path]) -> str:
        optional = " ".join(f"-{each}" for each in (paths.PLUGIN, *cell.HOSTS_FILES, *driver.SOCKETS))
        shown = systemd.quote_paths(fs.outermost(reads))
        return SETTINGS.format(root=self.root.path, home=home, driver=paths.DRIVER, reads=shown, optional=optional)

    def prepare(self) -> None:
        driver.refresh()

    def run(self, order: Execution) -> None:
        """Always in a sandbox, which is what gives it its root."""
        self.prepare()
        env = {**self.own_variables(), **order.env, **self.search_paths({})}
        how = {name: getattr(order, name) for name in ("workdir", "user", "timeout", "network", "remedy")}
        cell.run(order.argv, reads=[paths.DRIVER, *order.reads], env=env, root=self.root, **how)
