"""Which folders only this host can reach, and which of them another host sees too."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._host import storage

ROOT = "8:1 /machines/one / rw - ext4"


@pytest.mark.parametrize(
    ("mounts", "exports", "in_container", "is_local"),
    [
        ([], "", False, True),
        ([], "", True, True),
        (["8:2 / HUB rw shared:1 - xfs"], "", False, True),
        (["8:2 / HUB rw - xfs"], "", True, False),
        (["8:1 /machines/shared HUB rw - ext4"], "", True, False),
        (["8:1 /machines/one/data HUB rw - ext4"], "", True, True),
        (["0:9 / HUB rw - autofs", "0:50 / HUB rw - nfs4"], "", False, False),
        (["0:50 / HUB rw - somethingnew"], "", False, False),
        (["0:50 / HUB-other rw - nfs4"], "", False, True),
        ([], "HUB\t*(ro)", False, False),
        ([], "/srv/other\t*(ro)", False, True),
        (["8:2 / HUB rw - xfs", "8:2 / /export/hub rw - xfs"], "/export/hub\t*(ro)", False, False),
    ],
)
def test_only_a_disk_that_the_host_has_to_itself_is_local(
    tmp_path, monkeypatch, mounts, exports, in_container, is_local
):
    folder = tmp_path / "a hub/model"
    folder.mkdir(parents=True)
    texts = {"MOUNTS": "".join(f"2 1 {each} source rw\n" for each in [ROOT, *mounts]), "NFS_EXPORTS": exports}
    for name, text in texts.items():
        (tmp_path / name).write_text(text.replace("HUB", f"{tmp_path}/a\\040hub"))
        monkeypatch.setattr(storage, name, tmp_path / name)
    monkeypatch.setattr(storage, "CONTAINER", tmp_path if in_container else tmp_path / "none")

    assert storage.Storage().describe(folder)["is_local"] == is_local


LOCAL = {"name": "c0ffee", "is_local": True, "exists": True, "inode": 7, "changed": 1}
NFS = {**LOCAL, "is_local": False}
SMB = {**NFS, "inode": None}
UNMOUNTED = {**SMB, "exists": False, "changed": None}


@pytest.mark.parametrize(
    ("ours", "theirs", "same"),
    [
        (NFS, {**NFS, "name": "mounted-here", "changed": 0}, True),
        (NFS, {**NFS, "inode": 8}, False),
        (LOCAL, NFS, True),
        (LOCAL, {**LOCAL, "changed": 2}, False),
        (LOCAL, SMB, True),
        (SMB, {**SMB, "name": "decade"}, False),
        (NFS, UNMOUNTED, True),
        (LOCAL, UNMOUNTED, False),
    ],
)
def test_two_hosts_folders_are_one_unless_something_tells_them_apart(ours, theirs, same):
    assert storage.may_be_same(ours, theirs) == same
