#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: hf_snapshot
short_description: Fetch one commit of a Hub repository and prove it whole
description:
  - Downloads with C(huggingface_hub), pinned to a commit, after checking that the disk has room.
  - Compares every file's size and hash with the Hub's listing, and fetches again only those that differ.
  - Checks that every shard which the index names is there, and that the safetensors headers are sound.
  - The listing is stored, so a commit that was fetched once is verified without the Hub.
  - The work runs in the background at a low priority, outlives a lost connection, and shows its progress.
    An interrupted file is continued. Hosts that share the folder fetch it once.
requirements:
  - huggingface_hub
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
seealso:
  - module: modelops.vllm.vllm_prune
  - module: modelops.vllm.vllm_model_check
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.hub
  - modelops.vllm._common.background
options:
  repo_id:
    description: The repository, such as V(MiniMaxAI/MiniMax-M2.5).
    type: str
    required: true
  revision:
    description:
      - A branch, a tag or a full commit.
      - With the Hub out of reach, a name stands for the commit that was last fetched under it, with a warning.
    type: str
    default: main
  cache_dir:
    description: A folder in the Hub's cache layout. The default is the library's own.
    type: path
  local_dir:
    description: A plain folder to put the files in, instead of a cache.
    type: path
  allow_patterns:
    description:
      - Fetch only the files that match one of these.
      - Without it, documents, images and other runtimes' weights are left out.
    type: list
    elements: str
  ignore_patterns:
    description: Leave out the files that match one of these.
    type: list
    elements: str
  verify:
    description: V(auto) hashes a file once and trusts that until the file changes. V(full) hashes them all again.
    type: str
    choices: [auto, full]
    default: auto
  spare_bytes:
    description: How much of the disk must still be free after the download.
    type: int
    default: 0
  stall_timeout:
    description: The seconds without a new byte after which the transfers are restarted.
    type: float
    default: 300
  retries:
    description: How often to try again, without getting further, after a 429, a 5xx, a lost connection or a stall.
    type: int
    default: 5
"""

EXAMPLES = r"""
- name: Fetch a model
  modelops.vllm.hf_snapshot:
    repo_id: HuggingFaceTB/SmolLM2-135M-Instruct
    cache_dir: /srv/hub
  register: model

- name: Hash that commit again, and fetch what has rotted
  modelops.vllm.hf_snapshot:
    repo_id: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: "{{ model.commit }}"
    cache_dir: /srv/hub
    verify: full
"""

RETURN = r"""
path:
  description: The folder with the files.
  type: str
  returned: success
commit:
  description: The commit that O(revision) resolved to.
  type: str
  returned: success
fetched:
  description: The files that were missing or damaged.
  type: list
  elements: str
  returned: success
faults:
  description: For each of those, V(missing), V(an LFS pointer), V(cut short), V(too long) or V(wrong bytes).
  type: dict
  returned: success
missing_bytes:
  description: How much had to be downloaded, or in check mode would be.
  type: int
  returned: success
setbacks:
  description: Why the download was restarted, each time that it was.
  type: list
  elements: str
  returned: success
bytes:
  description: The size of all selected files.
  type: int
  returned: success
checks:
  description: Each has C(name), C(status) (V(pass), V(warn), V(fail) or V(skipped)), C(detail) and C(remedy).
  type: list
  elements: dict
  returned: when the files were compared
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _background
from ..module_utils._errors import Refusal
from ..module_utils._hub import snapshot
from ..module_utils._hub.client import Hub
from ..module_utils._module import HUB_OPTIONS, execute


def fetch(module: AnsibleModule) -> dict[str, Any]:
    params = module.params
    if params["stall_timeout"] <= 0 or min(params["retries"], params["spare_bytes"]) < 0:
        raise Refusal("stall_timeout must be above 0, and retries and spare_bytes at least 0.", "Correct them.")
    wanted = snapshot.Wanted(
        revision=params["revision"] or "main",
        cache_dir=Path(params["cache_dir"]).absolute() if params["cache_dir"] else None,
        local_dir=Path(params["local_dir"]).absolute() if params["local_dir"] else None,
        allow=params["allow_patterns"],
        ignore=params["ignore_patterns"],
        rehash=params["verify"] == "full",
        spare_bytes=params["spare_bytes"],
        stall_timeout=params["stall_timeout"],
    )
    hub = Hub(params["repo_id"], params["endpoint"] or None, params["token"] or None, params["retries"])
    if module.check_mode:
        return snapshot.ensure(hub, wanted, dry_run=True)
    subject = [hub.repo, str(wanted.cache_dir), str(wanted.local_dir)]
    return _background.follow(subject, params["ticket"], lambda report: snapshot.ensure(hub, wanted, report=report))


def main() -> None:
    options = {
        "repo_id": {"type": "str", "required": True},
        "revision": {"type": "str", "default": "main"},
        "cache_dir": {"type": "path"},
        "local_dir": {"type": "path"},
        "allow_patterns": {"type": "list", "elements": "str"},
        "ignore_patterns": {"type": "list", "elements": "str"},
        "verify": {"type": "str", "choices": ["auto", "full"], "default": "auto"},
        "spare_bytes": {"type": "int", "default": 0},
        "stall_timeout": {"type": "float", "default": 300},
        "retries": {"type": "int", "default": 5},
        "ticket": {"type": "str"},
        **HUB_OPTIONS,
    }
    module = AnsibleModule(options, mutually_exclusive=[("cache_dir", "local_dir")], supports_check_mode=True)
    execute(module, fetch, needs=["huggingface_hub"])


if __name__ == "__main__":
    main()
