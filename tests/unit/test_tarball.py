import subprocess
import tarfile

from support import CHECKOUT

from lab.drive import BIN, environment

FILES = {
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "LICENSE",
    "README.md",
    "ansible.cfg",
    "changelogs/changelog.yaml",
    "changelogs/config.yaml",
}
FOLDERS = (
    "awx",
    "docs",
    "inventory/example",
    "inventory/workstation",
    "meta",
    "models",
    "playbooks/*.yml",
    "plugins",
    "roles",
    "sweeps",
)


def test_it_holds_all_that_users_need_and_nothing_else(tmp_path):
    build = [BIN / "ansible-galaxy", "collection", "build", "--output-path", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, check=True)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as tarball:
        held = {member.name for member in tarball if not member.isdir()}

    found = [path for pattern in FOLDERS for top in CHECKOUT.glob(pattern) for path in (top, *top.glob("**/*"))]
    wanted = {str(path.relative_to(CHECKOUT)) for path in found if path.is_file() and "__pycache__" not in path.parts}
    assert held == wanted | FILES | {"FILES.json", "MANIFEST.json"}
