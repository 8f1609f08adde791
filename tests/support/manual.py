"""Follows a page of the manual: runs its `sh` blocks and writes those `yaml` ones that begin with a file's name."""

import os
import re
import subprocess
import sys
from pathlib import Path

from lab.drive import BIN, environment
from lab.places import CHECKOUT


def sections(page, replacements):
    """By heading, the section's blocks as one script."""
    text = (CHECKOUT / "docs" / page).read_text()
    for theirs, ours in replacements.items():
        text = text.replace(theirs, ours)
    text = re.sub(r"playbooks/(\w+)\.yml", r"modelops.vllm.\1", text)  # as the first guide says
    parts = re.split(r"^## (.*)$", text, flags=re.MULTILINE)
    return {heading: _script(part) for heading, part in zip(["", *parts[1::2]], parts[::2])}


def build_tarball(folder):
    build = [BIN / "ansible-galaxy", "collection", "build", "--output-path", folder]
    subprocess.run(build, cwd=CHECKOUT, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return next(folder.glob("*.tar.gz"))


class Operator:
    def __init__(self, home, host):
        self.home, self.folder = home, home / "empty"
        self.no_proxy = f"{host.address},127.0.0.1,{os.environ.get('no_proxy', '')}"
        build_tarball(self.folder)

    def types(self, script, status=0, **variables):
        """In a shell that keeps the first pivot's environment and key."""
        again = "[ ! -d venv ] || . venv/bin/activate; [ ! -e ../key ] || export VLLM_API_KEY=$(cat ../key)\n"
        own = {"HOME": str(self.home), "PATH": f"{Path(sys.base_prefix, 'bin')}:{os.defpath}", "PWD": str(self.folder)}
        done = subprocess.run(
            ["bash", "-ec", f'{again}{script}\necho "$VLLM_API_KEY" > ../key'],
            cwd=self.folder,
            env={**environment(), **own, "no_proxy": self.no_proxy, **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert bool(done.returncode) == bool(status), done.stdout[-6000:] + done.stderr[-2000:]
        return done.stdout


def _script(text):
    return "".join(
        block if language == "sh" else "cat > {} <<'END'\n{}END\n".format(*block[2:].split("\n", 1))
        for language, block in re.findall(r"```(sh|yaml|text)\n(.*?)```", text, re.DOTALL)
        if language == "sh" or block.startswith("# ")
    )
