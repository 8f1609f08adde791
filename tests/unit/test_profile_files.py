"""The files beside a profile."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import fs
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._service import carried
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import profile_files
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from support import builders


@pytest.fixture
def spec(tmp_path):
    fs.write(tmp_path / "mine/kernels/E=8.json", "{}")
    fs.write(tmp_path / "mine/chat.jinja", "{{ messages }}")
    fs.write(tmp_path / "secret", "x")

    def make(files="[./chat.jinja, kernels/]"):
        settings = "serve: {chat-template: ./chat.jinja, tool-call-parser: kernels}\nenv: {TUNED: kernels}"
        (tmp_path / "mine/it.yml").write_text(f"repo: a/b\nfiles: {files}\n{settings}\n")
        given = {"model": str(tmp_path / "mine/it.yml"), "dir": "/opt/it"}
        return Wishes(given).spec(builders.observed(), builders.record())

    return make


def test_values_that_name_one_get_its_place_and_only_a_real_edit_moves_that(spec, tmp_path):
    first = spec()
    assert first.serve["chat-template"] == f"{first.files.folder}/chat.jinja"
    assert (first.env["TUNED"], first.serve["tool-call-parser"]) == (f"{first.files.folder}/kernels", "kernels")
    for name in (".E=8.json.swp", "E=8.json~"):
        fs.write(tmp_path / "mine/kernels" / name, "x")
    assert spec().files == first.files
    fs.write(tmp_path / "mine/chat.jinja", "{{ messages }}\n")
    assert spec().serve["chat-template"] != first.serve["chat-template"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ("[../secret]", "not inside"),
        ("[kernels/../../secret]", "not inside"),
        ("[/etc/passwd]", "not inside"),
        ("[link]", "leads out of"),
        ("[chat.j2]", "not there"),
        ("chat.jinja", "must be a list"),
    ],
)
def test_one_outside_the_profiles_folder_is_refused(spec, tmp_path, files, cause):
    (tmp_path / "mine/link").symlink_to(tmp_path / "secret")
    with pytest.raises(Refusal, match=cause):
        spec(files)


def test_too_many_are_refused(spec, monkeypatch):
    monkeypatch.setattr(profile_files, "MOST", 1)
    with pytest.raises(Refusal, match="more than 1"):
        spec()


def test_an_edit_on_the_host_shows(tmp_path):
    files = carried.place(str(tmp_path), {"chat.jinja": fs.digest_of(b"a")})
    fs.write(tmp_path / files.folder / "chat.jinja", "a")
    assert carried.faults(files) == []
    fs.write(tmp_path / files.folder / "chat.jinja", "b")
    assert "chat.jinja" in carried.faults(files)[0]
