#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_quality
short_description: Measure a release's accuracy with lm-eval, and compare it with another's
description:
  - This is private to the collection's roles, and may change in any release.
  - The work outlives a lost connection, and a run that was cut off goes on where it stopped.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  step:
    description: Say what the host knows of these questions, install lm-eval and fetch its data, or ask a server.
    type: str
    choices: [look, prepare, measure]
    default: measure
  settings:
    description: A profile's C(quality) section, with its defaults.
    type: dict
    required: true
  questions:
    description: Each prompt of the dataset with its answer. Without them, the host's copy is used.
    type: list
    elements: list
  url:
    description: The server to ask.
    type: str
  model:
    description: The name to ask for.
    type: str
    default: default
  release_id:
    description: The release that it runs.
    type: str
  earlier:
    description: The C(id) and C(label) of releases to compare with. The first that has results is taken.
    type: list
    elements: dict
    default: []
  served:
    description: The ids of the releases whose results must stay.
    type: list
    elements: str
    default: []
  host_dir:
    description: The collection's folder on the host.
    type: path
    required: true
  user:
    description: The account that runs lm-eval.
    type: str
  cache_dir:
    description: The cache of uv.
    type: path
  package_index:
    description: An index in place of PyPI.
    type: str
    default: ""
  wheelhouse:
    description: A folder of wheels on the host.
    type: path
  endpoint:
    description: A mirror of the Hub, for the tasks' data.
    type: str
"""

EXAMPLES = r"""
- name: See whether a release has answered GSM8K
  modelops.vllm.vllm_quality:
    step: look
    settings: {tasks: [gsm8k]}
    earlier: [{id: 5616cc54, label: the release that serves}]
    host_dir: /opt/modelops-vllm
"""

RETURN = r"""
answered_by:
  description: The first of O(earlier) that has results for these questions. Empty if none has.
  type: str
  returned: for a look
checks:
  description: For each task, the comparison and any floor.
  type: list
  elements: dict
  returned: for a measurement
figures:
  description: For each task, its accuracy, the test's result and the questions that changed.
  type: dict
  returned: for a measurement
"""

from functools import partial
from pathlib import Path
from typing import Any

from ..module_utils._base.events import Phase
from ..module_utils._engine.uv import Uv
from ..module_utils._gates.endpoint import Endpoint
from ..module_utils._gates.quality import results
from ..module_utils._gates.quality.exam import Exam
from ..module_utils._gates.quality.harness import Harness
from ..module_utils._host import background
from ..module_utils._module import Module, execute


def step(module: Module) -> dict[str, Any]:
    params = module.params
    dataset, questions, folder = params["settings"].get("dataset"), params["questions"], Path(params["host_dir"])
    if questions and not module.check_mode:
        results.keep_questions(dataset, questions)
    exam = Exam(params["settings"], questions or (results.questions_of(dataset) if dataset else []))
    if params["step"] == "look" or module.check_mode:
        return {**exam.outlook(params["earlier"]), "count": len(exam.questions)}
    harness = Harness(folder, params["user"])
    if params["step"] == "prepare":
        uv = Uv(folder / "engines", params["cache_dir"], params["package_index"], params["wheelhouse"])
        return background.follow(
            "lm-eval", module.cursor, Phase.INSTALL, partial(exam.prepare, harness, uv, params["endpoint"])
        )
    work = partial(
        exam.sit,
        harness,
        Endpoint(params["url"], params["model"]),
        params["release_id"],
        params["earlier"],
        params["served"],
    )
    return background.follow("lm-eval", module.cursor, Phase.EVALUATE, work, gently=False)


def main() -> None:
    options = {
        "step": {"type": "str", "choices": ["look", "prepare", "measure"], "default": "measure"},
        "settings": {"type": "dict", "required": True},
        "questions": {"type": "list", "elements": "list"},
        "url": {"type": "str"},
        "model": {"type": "str", "default": "default"},
        "release_id": {"type": "str"},
        "earlier": {"type": "list", "elements": "dict", "default": []},
        "served": {"type": "list", "elements": "str", "default": []},
        "host_dir": {"type": "path", "required": True},
        "user": {"type": "str"},
        "cache_dir": {"type": "path"},
        "package_index": {"type": "str", "default": ""},
        "wheelhouse": {"type": "path"},
        "endpoint": {"type": "str"},
    }
    execute(Module(options, required_if=[("step", "measure", ("url", "release_id"))], supports_check_mode=True), step)


if __name__ == "__main__":
    main()
