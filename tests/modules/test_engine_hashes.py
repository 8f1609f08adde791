"""A lock gives another host the very files, with real uv and an index that moves on."""

import json
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._engine import install as engines
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import profile_lock
from support.wheel_index import NEW, OLD, wheel


def exported(result):
    return profile_lock.parse(profile_lock.written(result["lock"]), result["engine"]["source"])


@pytest.mark.parametrize("kind", ["commit", "version", "wheel"])
def test_a_written_lock_gives_the_same_engine_after_the_index_has_moved(kind, index, install, tmp_path):
    name, data = wheel("vllm", "1.0.0", ["helper<3"])
    (tmp_path / name).write_bytes(data)
    index.packages[name] = data
    source = {"commit": OLD, "version": "1.0.0", "wheel": tmp_path / name}[kind]
    first = install(source)
    index.release("helper", "2.0")

    second = install(source, "two", lock=exported(first))

    assert (second["engine"]["id"], second["lock"]) == (first["engine"]["id"], first["lock"])
    assert sorted(first["lock"]["hashes"]) == ["helper", "vllm"]
    assert install(source, "three")["engine"]["id"] != first["engine"]["id"]


@pytest.mark.parametrize("package", ["helper", "vllm"])
def test_a_file_with_another_hash_is_refused_also_where_it_is_installed_already(package, index, install, tmp_path):
    lock = exported(install(OLD))
    if package == "vllm":
        index.publish(OLD, files={"vllm/other.py": ""})
    else:
        index.release("helper", "1.0", (), {"helper/other.py": ""})
    install(OLD, "three")

    for host in ("two", "three"):
        with pytest.raises(
            Refusal, match=rf"(?s)Hash mismatch for `{package}.*another file than the one that was locked"
        ):
            install(OLD, host, lock=lock)
    assert not list((tmp_path / "two/engines").glob("[!.]*"))


def test_an_engine_without_hashes_keeps_its_name_and_gets_them_on_request(install):
    first = install(OLD)
    receipt = Path(first["engine"]["path"], "modelops-vllm.json")
    stored = json.loads(receipt.read_text())
    del stored["lock"]["hashes"]
    receipt.write_text(json.dumps(stored))

    assert install(OLD, lock=first["lock"])["engine"] == first["engine"]
    assert install(OLD, "two", lock=stored["lock"])["engine"]["id"] == first["engine"]["id"]
    assert install(first["engine"]["path"], work=engines.hashed)["lock"] == first["lock"]


def test_check_mode_foresees_the_packages_and_leaves_no_trace(index, install, tmp_path):
    serving = install(OLD)["engine"]["path"]
    index.release("helper", "2.0")
    before = sorted(tmp_path.rglob("*"))

    foreseen = install(NEW, serving=serving, dry_run=True)

    assert (foreseen["lock"]["packages"], sorted(tmp_path.rglob("*"))) == (["helper==2.0"], before)
    assert foreseen["engine"]["id"] == install(NEW)["engine"]["id"]
