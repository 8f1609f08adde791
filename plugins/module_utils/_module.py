"""The part of main() that all modules share: libraries, errors, failed checks and the pivot's lease."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from typing import Any

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from ._base import secrets
from ._base.checks import failure_message
from ._base.errors import Refusal
from ._base.events import CURSOR, Cursor
from ._host import lease

PREDICTION_OPTIONS: dict[str, dict[str, Any]] = {
    "serve": {"type": "dict", "default": {}},
    "env": {"type": "dict", "default": {}},
    "waive": {"type": "list", "elements": "str", "default": []},
}
HUB_OPTIONS: dict[str, dict[str, Any]] = {
    "token": {"type": "str", "no_log": True},
    "endpoint": {"type": "str"},
}


REGISTRY_OPTIONS: dict[str, dict[str, Any]] = {
    "logins": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            "registry": {"type": "str", "required": True},
            "username": {"type": "str", "required": True},
            "password": {"type": "str", "required": True, "no_log": True},
        },
    },
}
# Any login or query in these counts as a secret.
ADDRESS_OPTIONS = (
    *("endpoint", "index", "package_index", "pins", "python"),
    *("replicas", "repo_id", "source", "url", "wheelhouse"),
)
WHERE_LOGINS_GO = "Put a login in root's .netrc, and a key or a token in the option that is meant for it."


class Module(AnsibleModule):
    """Hides a secret that was put in an address or a setting, in the host's journal and in every result."""

    def _load_params(self) -> None:
        # Ansible logs the arguments, or fails with them, before its constructor returns.
        super()._load_params()
        given = self.params.pop(CURSOR, None)
        self.cursor = Cursor(**given) if given else None  # only if an action plugin follows the work
        self.no_log_values.update(secret for _name, secret in _misplaced_secrets(self.params))


def _misplaced_secrets(params: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name in ADDRESS_OPTIONS:
        yield from ((name, secret) for secret in secrets.in_address(params.get(name)))
    release = params.get("release")
    yield from secrets.in_release(release if isinstance(release, Mapping) else params)
    yield from secrets.find(params.get("lock"), "lock")


def require_libraries(module: AnsibleModule, names: Sequence[str]) -> None:
    for name in names:
        if find_spec(name) is None:
            module.fail_json(msg=missing_required_lib(name))


def execute(module: Module, work: Callable[[Module], dict[str, Any]], needs: Sequence[str] = ()) -> None:
    """Runs `work` and exits with its result, as a failure if one of its `checks` failed."""
    require_libraries(module, needs)
    # What is installed here is read by the service account, whatever root's umask is.
    os.umask(0o022)
    try:
        secrets.require_none(_misplaced_secrets(module.params), WHERE_LOGINS_GO)
        with lease.kept_alive(os.environ.get(lease.TOKEN_VARIABLE)):
            result = {"changed": False, **work(module)}
    except Refusal as refusal:
        module.fail_json(msg=str(refusal))
    except OSError as error:
        module.fail_json(msg=str(Refusal.from_os_error(error)))
    # An earlier version may have written one into a unit.
    module.no_log_values.update(secret for _name, secret in secrets.find(result.get("diff")))
    if message := failure_message(result.get("checks", [])):
        module.fail_json(msg=message, **result)
    module.exit_json(**result)
