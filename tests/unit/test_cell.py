import shutil
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.commands import TimedOut
from ansible_collections.modelops.vllm.plugins.module_utils._host import cell, machine


def run(folder, script, reads=(), timeout=60, **env):
    (folder / "work").mkdir()
    cell.run(["/bin/sh", "-c", script], workdir=folder / "work", reads=reads, env=env, user=None, timeout=timeout)


@pytest.mark.system
def test_it_reads_a_snapshot_through_its_links_and_gets_text_as_it_is(tmp_path):
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "blob").write_text("config ")
    (tmp_path / "snapshot/file").symlink_to("../blob")
    text = "'$(id)' \"%n\"\n"
    run(tmp_path, f'{{ cat {tmp_path}/snapshot/file; printf %s "$A"; }} >out', [tmp_path / "snapshot"], A=text)
    assert (tmp_path / "work/out").read_text() == f"config {text}"


@pytest.mark.system
def test_a_program_that_never_ends_is_stopped(tmp_path):
    with pytest.raises(TimedOut, match="sh did not finish"):
        run(tmp_path, "sleep 600", timeout=0.3)


@pytest.mark.parametrize("bwrap", [None, "#!/bin/sh\necho no namespaces >&2\nexit 1\n"])
def test_without_a_sandbox_nothing_runs(tmp_path, monkeypatch, bwrap):
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("env", "unshare"):
        (programs / name).symlink_to(shutil.which(name))
    if bwrap:
        Path(programs, "bwrap").write_text(bwrap)
        Path(programs, "bwrap").chmod(0o755)
    monkeypatch.setattr(machine, "PATH", str(programs))
    with pytest.raises(cell.Unavailable, match="Install bubblewrap"):
        run(tmp_path, "echo >ran")
    assert not (tmp_path / "work/ran").exists()
