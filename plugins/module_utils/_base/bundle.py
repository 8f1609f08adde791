"""Packs this code as a zip application, for the jobs that run outside an Ansible module."""

from __future__ import annotations

import ast
import contextlib
import inspect
import io
import marshal
import sys
import zipfile
from collections.abc import Iterator, Mapping
from importlib.util import MAGIC_NUMBER, resolve_name, source_hash
from pathlib import PurePosixPath
from types import ModuleType

PACKAGE = __name__.rsplit(".", 2)[0]
PACKED_AS = "modelops_vllm"
UNCHECKED_HASH = (1).to_bytes(4, "little")  # the flags of a .pyc file, as in PEP 552


def pack(entry: ModuleType) -> bytes:
    """`entry`, whose main() is run, and all it uses of this package. The same sources give the same bytes."""
    files = {"__main__.py": f"from {_packed_name(entry)} import main\n\nmain()\n"}
    for module in _closure(entry, set()):
        path = PurePosixPath(_packed_name(module).replace(".", "/") + ".py")
        files[str(path)] = inspect.getsource(module)
        files.update({f"{folder}/__init__.py": "" for folder in list(path.parents)[:-1]})
    return _zipped({name: text.encode() for name, text in files.items()})


def precompiled(program: bytes, installed: bytes | None) -> bytes:
    """With bytecode, which halves its start. Bytecode varies, so an `installed` one of the same sources is kept."""
    sources = _sources(program)
    with contextlib.suppress(zipfile.BadZipFile):
        if installed and _sources(installed) == sources:
            return installed
    return _zipped({**sources, **{f"{name}c": _bytecode(name, source) for name, source in sources.items()}})


def _bytecode(name: str, source: bytes) -> bytes:
    code = compile(source, name, "exec", dont_inherit=True)
    return MAGIC_NUMBER + UNCHECKED_HASH + source_hash(source) + marshal.dumps(code)


def _sources(program: bytes) -> dict[str, bytes]:
    """Reads the bytecode too, so that damage to it is noticed."""
    with zipfile.ZipFile(io.BytesIO(program)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return {name: content for name, content in files.items() if name.endswith(".py")}


def _zipped(files: Mapping[str, bytes]) -> bytes:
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
