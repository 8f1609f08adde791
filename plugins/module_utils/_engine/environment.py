"""The runtime of an engine that is a Python environment on the host."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .._base import commands, fs
from .._host import cell, machine, systemd
from .._host.root import HOST
from .execution import Execution
from .stamps import walk

SOURCES = (".py", ".so", ".json", ".jinja")


@dataclass(frozen=True)
class Environment:
    folder: Path
    root = HOST

    @property
    def vllm(self) -> str:
        return f"{self.folder}/bin/vllm"

    @property
    def python(self) -> str:
        return f"{self.folder}/bin/python"

    def packages(self) -> list[Path]:
        # conda links a second name to the folder.
        return [each for each in self.folder.glob("lib/python*/site-packages") if not each.parent.is_symlink()]

    def files(self) -> Iterator[tuple[str, str]]:
        """Those outside the environment go by their whole path."""
        yield from (each for each in walk(self.folder, "bin/") if each[0] == "bin/vllm")
        for packages in self.packages():
            yield from walk(self.folder, f"{packages.relative_to(self.folder)}/")
            for tree in _linked_sources(packages):
                for name, stamp in walk(tree, ""):
                    if name.endswith(SOURCES) and "/." not in f"/{name}":
                        yield f"{tree}/{name}", stamp

    def own_variables(self) -> dict[str, str]:
        return {}

    def search_paths(self, env: Mapping[str, str]) -> dict[str, str]:
        return {"PATH": f"{self.folder}/bin:{env.get('PATH', machine.PATH)}"}

    def command(self) -> str:
        return f"{systemd.LAUNCHER} {self.vllm}"

    def unit_settings(self, home: str, reads: Sequence[Path]) -> str:
        return f"ReadWritePaths={home}"

    def prepare(self) -> None:
        """It uses the host as it is."""

    def run(self, order: Execution) -> None:
        if order.confined:
            how = {name: getattr(order, name) for name in ("workdir", "env", "user", "timeout", "network", "remedy")}
            cell.run(order.argv, reads=[self.folder, *order.reads], **how)
        else:
            account = commands.as_user(order.user, str(order.workdir))
            commands.run(order.argv, env=order.env, timeout=order.timeout, remedy=order.remedy, **account)


def _linked_sources(packages: Path) -> Iterator[Path]:
    """Where a `git pull` changes a package that was installed as editable, or linked."""
    yield from (path.resolve() for path in packages.iterdir() if path.is_symlink() and path.is_dir())
    for origin in packages.glob("*.dist-info/direct_url.json"):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            if (found := fs.read_json(origin))["dir_info"]["editable"]:
                project = Path(unquote(urlsplit(found["url"]).path))
                package = project / origin.parent.name.partition("-")[0]
                yield package if package.is_dir() else project
