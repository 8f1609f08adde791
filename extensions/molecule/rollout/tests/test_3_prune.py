"""Two hosts on one folder of weights. The second mounts it read-only, at another path."""

import re
import shutil
from pathlib import Path

import pytest
from support.releases import Shelf

from lab.drive import put, shell

SHARED = "/var/cache/uv/shared-hub"  # the lab mounts its parent into every host
READ_ONLY = "/srv/shared-hub"
UNIT = "/etc/systemd/system/own-vllm.service"


@pytest.fixture
def hosts(fleet, tmp_path):
    """The storage holds the models a and b, which no one has claimed. The reader has a unit for a."""
    writer, reader = fleet.hosts[:2]
    shelf = Shelf(tmp_path)
    needed, _unneeded = (shelf.fetch(word).relative_to(shelf.cache_dir) for word in ("a1", "b1"))
    put(writer, "/root/hub.tar", Path(shutil.make_archive(str(shelf.cache_dir), "tar", shelf.cache_dir)).read_bytes())
    shell(writer, f"mkdir {SHARED}; tar -xf /root/hub.tar -C {SHARED}; rm -r {SHARED}/*/*/users /root/hub.tar")
    shell(reader, f"mkdir -p {READ_ONLY}; mount --bind -o ro {SHARED} {READ_ONLY}")
    put(reader, UNIT, f"[Service]\nExecStart=vllm serve {READ_ONLY}/{needed}\n")
    yield writer, reader
    shell(reader, f"umount {READ_ONLY}; rm -r {SHARED} {UNIT}")


def test_shared_weights_stay_while_a_host_needs_them_or_cannot_be_asked(fleet, hosts, tmp_path):
    writer, reader = hosts
    (tmp_path / "ssh").write_text("#!/bin/sh\nexit 255\n")  # as ssh does when it cannot connect
    (tmp_path / "ssh").chmod(0o755)
    (tmp_path / "down.ini").write_text(f"[vllm]\ndown ansible_ssh_executable={tmp_path}/ssh\n")

    def prune(*others, options=()):
        given = {"vllm_model_cache_dir": SHARED, "vllm_pivot_prune_keep": ""}
        run = fleet.run("prune", writer, *others, options=options, **given)
        assert run.status == 0, run
        left = re.findall(r"lab--(\w)", shell(writer, f"ls -d {SHARED}/*/snapshots/*"))
        return " ".join(note for row in run.hosts.values() for note in row["notes"]), left

    notes, left = prune(options=["-i", str(tmp_path / "down.ini")])
    assert (left, "down cannot be reached" in notes) == (["a", "b"], True), notes

    for others in ([], [reader]):
        notes, left = prune(*others)
        assert (left, f"it is needed by {reader.name}" in notes) == (["a"], True), notes
