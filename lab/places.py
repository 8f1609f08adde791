"""Where the lab keeps things. Root's files stay outside the checkout, where linters and builds would walk them."""

from __future__ import annotations

import os
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
SSH_KEY = CHECKOUT / ".lab" / "id_ed25519"
OFFICIAL_ENGINE = CHECKOUT / ".venv-vllm"  # the Makefile installs it

STATE = Path(os.environ.get("LAB_DIR") or "/var/tmp/modelops-vllm-lab")  # noqa: S108
HOSTS = STATE / "hosts"
CACHE = STATE / "cache"
IMAGE = CACHE / "image"  # of the default system; the others lie beside it
WHEELS = CACHE / "wheels"
UV_CACHE = CACHE / "uv"
