#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_release
short_description: Take a host through one step of a switch
description:
  - The steps that clients could notice run as jobs on the host, whose progress is shown as they go. The task reconnects
    if the connection is lost.
  - Used by the C(vllm_service) and C(vllm_pivot) roles.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  state:
    description: The step.
    type: str
    required: true
    choices:
      locked: Take the host's lock, or fail if another pivot has it. Then bring its record and its gateway into line.
      staged: Write the units of O(release), without starting them.
      started: Arm the revert timer, start O(release) behind the gateway, and wait for a token.
      committed: Record the started release and send clients to it.
      restored: Bring back the recorded release and smoke-test it.
      followed: On a group's worker, wait until it is level with its head.
      unlocked: Give the lock back.
      absent: Remove all of the collection's units.
  pivot:
    description: The run that asks, and its settings. The C(vllm_service) role documents them.
    type: dict
    required: true
    suboptions:
      id: {description: The same for every step of one run., type: str, required: true}
      owner: {description: Shown to a run that is refused., type: str, default: a playbook}
      revert_after: {description: Seconds of silence after which the lock expires., type: float, default: 120}
      first_port: {description: The lowest private port., type: int, default: 18100}
      gpus: {description: The only GPUs to use., type: list, elements: int, default: []}
      side_by_side: {description: Start beside the current release if the GPUs have room., type: bool, default: true}
      drain_timeout: {description: Seconds for requests in flight., type: float, default: 120}
      start_timeout: {description: Seconds for a whole start., type: float, default: 3600}
      stall_timeout: {description: Seconds without progress in a start., type: float, default: 600}
      gpu_release_timeout: {description: Seconds for GPU memory to be freed., type: float, default: 120}
      head_start_timeout: {description: Seconds for imports before the outage., type: float, default: 0}
      reconnect_timeout: {description: Seconds to keep trying a lost host., type: float, default: 600}
      take_over: {description: Units to replace., type: list, elements: str, default: [], version_added: 0.2.0}
  release:
    description: The release, as the record holds it.
    type: dict
  replaces:
    description: For V(started), the id of the release that must still be current, or an empty string for none.
    type: str
  trial:
    description: For V(started), always take the host out of service, and stop this run's last trial.
    type: bool
    default: false
  gates:
    description: For V(committed), each gate's checks. V(start) and V(smoke) must have passed, and none may have failed.
    type: dict
    default: {}
  points:
    description: For V(committed), the benchmark's points, to keep in the record.
    type: list
    elements: dict
    default: []
  reference:
    description: For V(committed), what the drift check measured, to keep in the record.
    type: dict
  reason:
    description: For V(restored), what to note in the record.
    type: str
    default: ""
  seen:
    description: Set by the action plugin while it follows a job.
    type: int
  after:
    description: Set by the action plugin while it waits for a worker.
    type: float
    version_added: 0.2.0
"""

EXAMPLES = r"""
- name: Bring back the recorded release
  modelops.vllm.vllm_release:
    state: restored
    pivot:
      id: by-hand

- name: Give the lock back
  modelops.vllm.vllm_release:
    state: unlocked
    pivot:
      id: by-hand
"""

RETURN = r"""
id:
  description: The release's id.
  type: str
  returned: for V(staged), V(started), V(committed), V(restored) and V(followed)
mended:
  description: What was not as the record said, and has been put right.
  type: list
  elements: str
  returned: for V(locked)
label:
  description: The release's name, layout and id.
  type: str
  returned: for V(staged)
up_to_date:
  description: Whether the host already serves it, without drift.
  type: bool
  returned: for V(staged)
in_place:
  description: Whether the current release has to stop first.
  type: bool
  returned: for V(staged)
takes_over:
  description: The hand-written units that the switch will stop.
  type: list
  elements: str
  returned: for V(staged)
drift:
  description: How the worker differs from its record.
  type: list
  elements: str
  returned: for V(followed)
urls:
  description: The private address of each replica.
  type: list
  elements: str
  returned: for V(started)
gpus:
  description: The first replica's GPUs.
  type: list
  elements: int
  returned: for V(started)
start_seconds:
  description: How long the start took.
  type: float
  returned: for V(started)
diagnosis:
  description: What the P(modelops.vllm.diagnose#filter) filter makes of the log.
  type: dict
  returned: when a start failed
untouched:
  description: True if the host refused the step, and so needs no rollback.
  type: bool
  returned: on such a failure
serving:
  description: What the host now serves.
  type: str
  returned: for V(committed), V(restored) and V(followed)
checks:
  description: Each has C(name), C(status) (V(pass), V(warn), V(fail) or V(skipped)), C(detail) and C(remedy).
  type: list
  elements: dict
  returned: for V(started) and V(restored)
"""

from collections.abc import Callable
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._engine.options import to_argv
from ..module_utils._errors import Refusal
from ..module_utils._module import execute
from ..module_utils._release import jobs, placement
from ..module_utils._release.control import Pivot

JOBS: dict[str, jobs.Name] = {"started": "start", "committed": "commit", "restored": "restore"}
PIVOT = {
    "id": {"type": "str", "required": True},
    "owner": {"type": "str", "default": "a playbook"},
    "revert_after": {"type": "float", "default": 120},
    "first_port": {"type": "int", "default": 18100},
    "gpus": {"type": "list", "elements": "int", "default": []},
    "side_by_side": {"type": "bool", "default": True},
    "drain_timeout": {"type": "float", "default": 120},
    "start_timeout": {"type": "float", "default": 3600},
    "stall_timeout": {"type": "float", "default": 600},
    "gpu_release_timeout": {"type": "float", "default": 120},
    "head_start_timeout": {"type": "float", "default": 0},
    "reconnect_timeout": {"type": "float", "default": 600},
    "take_over": {"type": "list", "elements": "str", "default": []},
}


def step(module: AnsibleModule) -> dict[str, Any]:
    params, settings = module.params, module.params["pivot"]
    state, release = params["state"], params["release"]
    if state in ("staged", "started") and not release and params["seen"] is None:
        raise Refusal(f"state={state} needs a release.")
    if release and release.get("argv") is None:  # in check mode there may be no engine to ask
        release = {**release, "argv": to_argv(release["serve"])}
    pivot = Pivot(
        token=settings["id"],
        owner=settings["owner"],
        revert_after=settings["revert_after"],
        policy=placement.Policy(settings["first_port"], settings["gpus"], settings["side_by_side"]),
        timeouts=jobs.Timeouts(
            **{name: settings[f"{name}_timeout"] for name in ("drain", "start", "stall", "gpu_release", "head_start")}
        ),
        dry_run=module.check_mode,
        take_over=settings["take_over"],
    )
    steps: dict[str, Callable[[], dict[str, Any]]] = {
        "locked": pivot.lock,
        "staged": lambda: pivot.stage(release),
        "started": lambda: pivot.start(release, params["replaces"], trial=params["trial"]),
        "committed": lambda: pivot.commit(params["gates"], params["points"], params["reference"]),
        "restored": lambda: pivot.restore(params["reason"]),
        "followed": lambda: pivot.follow(params["after"]),
        "unlocked": pivot.unlock,
        "absent": pivot.remove,
    }
    if state not in JOBS:
        return steps[state]()
    if module.check_mode:
        return {"changed": True}
    if params["seen"] is None:
        try:
            steps[state]()
        except Refusal as refusal:
            module.fail_json(msg=str(refusal), untouched=state == "started" and not pivot.is_switching())
        if state == "started":
            # The sooner the controller knows, the less likely it is to ask again of a host that has rebooted since.
            return {"changed": True, "running": True}
    return {"changed": True, **jobs.follow(JOBS[state], pivot.token, params["seen"] or 0)}


def main() -> None:
    options = {
        "state": {
            "type": "str",
            "required": True,
            "choices": ["locked", "staged", *JOBS, "followed", "unlocked", "absent"],
        },
        "pivot": {"type": "dict", "required": True, "options": PIVOT},
        "release": {"type": "dict"},
        "replaces": {"type": "str"},
        "trial": {"type": "bool", "default": False},
        "gates": {"type": "dict", "default": {}},
        "points": {"type": "list", "elements": "dict", "default": []},
        "reference": {"type": "dict"},
        "reason": {"type": "str", "default": ""},
        "seen": {"type": "int"},
        "after": {"type": "float"},
    }
    execute(AnsibleModule(options, supports_check_mode=True), step)


if __name__ == "__main__":
    main()
