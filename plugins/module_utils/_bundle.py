"""Packs this code as a zip application, for the jobs that run outside an Ansible module."""

from __future__ import annotations

import ast
import inspect
import io
import sys
import zipfile
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import PurePosixPath
from types import ModuleType

PACKAGE = __name__.rpartition(".")[0]
PACKED_AS = "modelops_vllm"


def pack(entry: ModuleType) -> bytes:
    """`entry`, whose main() is run, and all it uses of this package. The same sources give the same bytes."""
    files = {"__main__.py": f"from {_packed_name(entry)} import main\n\nmain()\n"}
    for module in _closure(entry, set()):
        path = PurePosixPath(_packed_name(module).replace(".", "/") + ".py")
        files[str(path)] = inspect.getsource(module)
        files.update({f"{folder}/__init__.py": "" for folder in list(path.parents)[:-1]})
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name])
    return packed.getvalue()


def _packed_name(module: ModuleType) -> str:
    return PACKED_AS + module.__name__[len(PACKAGE) :]


def _closure(module: ModuleType, seen: set[str]) -> Iterator[ModuleType]:
    seen.add(module.__name__)
    yield module
    for name in _imports(module):
        used = sys.modules.get(name)
        if used and name not in seen and not hasattr(used, "__path__"):
            yield from _closure(used, seen)


def _imports(module: ModuleType) -> Iterator[str]:
    for node in ast.walk(ast.parse(inspect.getsource(module))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = resolve_name("." * node.level + (node.module or ""), module.__name__.rpartition(".")[0])
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)
