"""Follows a page of the manual: runs its `sh` blocks and writes its `yaml` ones."""

import re
import subprocess

from lab.drive import BIN, environment
from lab.places import CHECKOUT


def sections(page, replacements):
    """By heading, the section's blocks as one script."""
    text = (CHECKOUT / "docs" / page).read_text()
    for theirs, ours in replacements.items():
        text = text.replace(theirs, ours)
    parts = re.split(r"^## (.*)$", text, flags=re.MULTILINE)
    return {heading: _script(part) for heading, part in zip(["", *parts[1::2]], parts[::2])}


def build_tarball(folder):
    build = [BIN / "ansible-galaxy", "collection", "build", "--output-path", folder]
    subprocess.run(build, cwd=CHECKOUT, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return next(folder.glob("*.tar.gz"))


def _script(text):
    return "".join(
        block if language == "sh" else f"cat > {block.split()[1]} <<'END'\n{block}END\n"
        for language, block in re.findall(r"```(sh|yaml)\n(.*?)```", text, re.DOTALL)
    )
