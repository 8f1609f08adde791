"""The zip application that runs on a host without a controller."""

import io
import subprocess
import sys
import zipfile

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._agent import agent
from ansible_collections.modelops.vllm.plugins.module_utils._base import bundle
from ansible_collections.modelops.vllm.plugins.module_utils._engine import guard


def program(main):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("__main__.py", main)
    return packed.getvalue()


def output_of(content, folder):
    (folder / "a.pyz").write_bytes(content)
    return subprocess.run([sys.executable, "-I", folder / "a.pyz"], capture_output=True, text=True, check=True).stdout


def test_it_runs_from_its_bytecode(tmp_path):
    assert output_of(bundle.precompiled(program("print(__file__)"), None), tmp_path).endswith("__main__.pyc\n")


def test_another_python_runs_it_from_its_sources(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "MAGIC_NUMBER", b"\0\0\r\n")
    assert output_of(bundle.precompiled(program("print(__file__)"), None), tmp_path).endswith("__main__.py\n")


def test_one_of_the_same_sources_is_kept_whichever_python_compiled_it(monkeypatch):
    installed = bundle.precompiled(bundle.pack(guard), None)
    monkeypatch.setattr(bundle, "MAGIC_NUMBER", b"\0\0\r\n")
    assert bundle.precompiled(bundle.pack(guard), installed) == installed
    assert bundle.precompiled(bundle.pack(agent), installed) != installed


@pytest.mark.parametrize(
    "damage", [lambda whole: whole[:50], lambda whole: whole.replace(bundle.MAGIC_NUMBER, b"\0\0\0\0")]
)
def test_a_damaged_one_is_replaced(damage):
    whole = bundle.precompiled(program("pass"), None)
    assert bundle.precompiled(program("pass"), damage(whole)) == whole
