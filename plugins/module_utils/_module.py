"""The part of main() that all modules share: libraries, errors, failed checks and the pivot's lease."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from ._checks import failure_message
from ._errors import Refusal
from ._release import lease

ENDPOINT_OPTIONS: dict[str, dict[str, Any]] = {
    "url": {"type": "str", "required": True},
    "model": {"type": "str", "default": "default"},
    "api_key": {"type": "str", "no_log": True},
}
PREDICTION_OPTIONS: dict[str, dict[str, Any]] = {
    "serve": {"type": "dict", "default": {}},
    "env": {"type": "dict", "default": {}},
    "waive": {"type": "list", "elements": "str", "default": []},
}
HUB_OPTIONS: dict[str, dict[str, Any]] = {
    "token": {"type": "str", "no_log": True},
    "endpoint": {"type": "str"},
}


def require_libraries(module: AnsibleModule, names: Sequence[str]) -> None:
    for name in names:
        if find_spec(name) is None:
            module.fail_json(msg=missing_required_lib(name))


def execute(module: AnsibleModule, work: Callable[[AnsibleModule], dict[str, Any]], needs: Sequence[str] = ()) -> None:
    """Runs `work` and exits with its result, as a failure if one of its `checks` failed."""
    require_libraries(module, needs)
    # What is installed here is read by the service account, whatever root's umask is.
    os.umask(0o022)
    try:
        with lease.kept_alive(os.environ.get(lease.TOKEN_VARIABLE)):
            result = {"changed": False, **work(module)}
    except Refusal as refusal:
        module.fail_json(msg=str(refusal))
    except OSError as error:
        module.fail_json(msg=str(Refusal.from_os_error(error)))
    if message := failure_message(result.get("checks", [])):
        module.fail_json(msg=message, **result)
    module.exit_json(**result)
