"""What is decided about an image without a registry. The scenario `image` has one."""

import shutil
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import fs
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._engine import pull, registry
from ansible_collections.modelops.vllm.plugins.module_utils._engine.recipe import Wanted
from ansible_collections.modelops.vllm.plugins.module_utils._engine.registry import Reference, Skopeo
from ansible_collections.modelops.vllm.plugins.module_utils._host import driver, paths
from ansible_collections.modelops.vllm.plugins.module_utils._host.root import Root

from lab import oci

DIGEST = f"sha256:{'a' * 64}"


@pytest.mark.parametrize(
    ("text", "pinned"),
    [
        ("docker://vllm/vllm-openai:v0.36.0", "docker://vllm/vllm-openai:v0.36.0"),
        (f"docker://hub.lan:5000/vllm:new@{DIGEST}", f"docker://hub.lan:5000/vllm@{DIGEST}"),
        ("oci-archive:/srv/an image.tar", "oci-archive:/srv/an image.tar"),
        ("docker://me:secret@hub.lan/vllm", "None"),
        ("docker://vllm --tls-verify=false", "None"),
        ("oci-archive:image.tar", "None"),
    ],
)
def test_names(text, pinned):
    assert str(Reference.parse(text)) == pinned


@pytest.fixture
def pulling(tmp_path, monkeypatch):
    """Of an image with one layer of 1 GB, whose copy is cut off. Notes what each try finds in its layout."""
    found = []

    def copy(_skopeo, _image, layout):
        found.append(sorted(str(each.relative_to(layout)) for each in layout.rglob("*") if each.is_file()))
        fs.write(layout / "blobs/whole", "x")
        fs.write(layout / "oci-put-blob1", "half")
        raise Refusal("The connection was reset.", "Run this again.")

    monkeypatch.setattr(registry, "is_installed", lambda _program: True)
    monkeypatch.setattr(Skopeo, "layers", lambda *_given: [{"size": 10**9, "mediaType": "tar+gzip"}])
    monkeypatch.setattr(Skopeo, "copy", copy)

    def install(free):
        monkeypatch.setattr(fs, "free_bytes", lambda _path: free)
        with pytest.raises(Refusal) as refusal:
            pull.Pull.of(Wanted(f"docker://vllm@{DIGEST}", tmp_path)).install(lambda *_said: None)
        return str(refusal.value), found

    return install


def test_the_disk_is_checked_before_anything_is_pulled(pulling, tmp_path):
    said, tries = pulling(3 * 10**9)
    assert ("takes about 4.0 GB" in said, tries, list(tmp_path.iterdir())) == (True, [], [])


def test_an_archives_layers_are_counted_as_they_are_and_a_cut_one_is_refused(tmp_path):
    fs.write(tmp_path / "file", "x" * 50_000)
    oci.write(tmp_path / "layout", "it", {}, ["-C", str(tmp_path), "file"])
    archive = Path(shutil.make_archive(str(tmp_path / "image"), "tar", tmp_path / "layout"))
    (layer,) = registry.layers_in(archive, registry.digest_in(archive))
    assert (layer["size"], layer["mediaType"].endswith("tar")) == (61440, True)
    archive.write_bytes(archive.read_bytes()[:9000])
    with pytest.raises(Refusal, match="not a whole OCI archive"):
        registry.digest_in(archive)


def test_a_cut_pull_keeps_its_whole_layers_for_the_next_try(pulling):
    pulling(10**12)
    said, tries = pulling(10**12)
    assert ("Nothing was installed" in said, tries) == (True, [[], ["blobs/whole"]])


def test_no_link_in_an_image_leads_to_the_host(tmp_path):
    for name, target in {"absolute": "/etc", "climbing": "../../../etc", "loop": "loop"}.items():
        (tmp_path / name).symlink_to(target)
    found = [Root(tmp_path).locate(f"/{name}/passwd") for name in ("absolute", "climbing", "loop")]
    assert found == [tmp_path / "etc/passwd", tmp_path / "etc/passwd", tmp_path / "loop/passwd"]


def test_the_copy_of_the_driver_follows_an_upgrade_and_holds_nothing_else(tmp_path, monkeypatch, host_paths):
    main = tmp_path / "lib/libcuda.so.1"
    fs.write(main.with_name("libc.so.6"), "not the driver's")
    monkeypatch.setattr(driver.commands, "run", lambda *_argv, **_how: f"\t{main.name} (libc6,x86-64) => {main}\n")
    monkeypatch.setattr(driver.shutil, "which", lambda *_program, **_how: None)
    for version in ("580.1", "595.2"):
        for old in main.parent.glob("libcuda*"):
            old.unlink()
        fs.write(main.with_name(f"libcuda.so.{version}"), version)
        main.symlink_to(f"libcuda.so.{version}")
        driver.refresh()
    copies = {each.name: each.read_text() for each in paths.DRIVER.glob("lib*")}
    assert copies == dict.fromkeys(("libcuda.so", "libcuda.so.1", "libcuda.so.595.2"), "595.2")
