"""The collection installed elsewhere, as `modelops.vllm.pivot`."""

import shutil
import subprocess

import pytest

from lab.drive import BIN, Run, environment
from lab.places import CHECKOUT


def call(*argv, cwd):
    return subprocess.run(
        argv, cwd=cwd, env=environment(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def tarball(folder):
    call(BIN / "ansible-galaxy", "collection", "build", "--output-path", folder, cwd=CHECKOUT)
    return next(folder.glob("*.tar.gz"))


def git_url(folder):
    """A repository of the working tree, so that uncommitted work is what gets tested."""
    shutil.copytree(CHECKOUT, folder / "repository", symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    for command in ("init", "add --all", "-c user.name=lab -c user.email=lab@example.com commit --message=lab"):
        call("git", *command.split(), cwd=folder / "repository")
    return f"git+file://{folder}/repository"


@pytest.mark.parametrize("source", [tarball, git_url])
def test_it_runs_by_its_collection_name(source, inventory, tmp_path):
    (tmp_path / "ansible.cfg").write_text("[defaults]\ncollections_path = installed\n")
    call(BIN / "ansible-galaxy", "collection", "install", source(tmp_path), cwd=tmp_path)

    run = Run("modelops.vllm.pivot", inventory, cwd=tmp_path, model="smollm2-135m").wait()

    assert (run.status, run.outcomes) == (0, ["unchanged"]), run
    assert "changed=0" in run.output
    installed = tmp_path / "installed/ansible_collections/modelops/vllm"
    assert not any((installed / left_out).exists() for left_out in ("lab", ".lab", ".venv", "playbooks/collections"))
