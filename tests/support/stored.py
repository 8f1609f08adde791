"""What version 0.4.0 wrote on a lab host and in its reports. No later version may need these files changed."""

import json
import shutil

from ansible_collections.modelops.vllm.plugins.module_utils._host import paths, systemd
from ansible_collections.modelops.vllm.plugins.module_utils._spec.record import Record

from support import CHECKOUT

FOLDER = CHECKOUT / "tests/fixtures/0.4.0"
# Beneath these, the keys are names of hosts or of repositories.
BY_NAME = ("hosts", "vllm_pivot_report", "vllm_pivot_resolved", "vllm_pivot_staged", "commits")
# Beneath these, they are the user's options.
OPTIONS = ("serve", "env")


def load(name):
    return json.loads((FOLDER / name).read_text())


def record():
    return Record.from_json(load("record.json"))


def lay_out_host():
    """Puts the host's files where `paths` says. It serves green in two replicas, and has served blue."""
    shutil.copytree(FOLDER / "gateway", paths.GATEWAY_SERVERS.parent)
    shutil.copytree(FOLDER / "units", paths.UNITS)
    shutil.copyfile(FOLDER / "record.json", paths.RECORD)
    for path in paths.UNITS.glob("*.service"):
        systemd.boot_link(path.name).parent.mkdir(exist_ok=True)
        systemd.boot_link(path.name).symlink_to(path)


def lost_keys(name, now):
    """The keys of a stored report or artifact that today's lacks."""
    return sorted(_keys(load(name)) - _keys(now))


def _keys(value, at=""):
    if isinstance(value, list):
        return {key for each in value for key in _keys(each, at)}
    if not isinstance(value, dict) or at.rpartition("/")[2] in OPTIONS:
        return set()
    places = [(f"{at}/{'NAME' if at.endswith(BY_NAME) else key}", each) for key, each in value.items()]
    return {key for place, each in places for key in (place, *_keys(each, place))}
