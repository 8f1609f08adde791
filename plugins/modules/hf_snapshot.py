#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: hf_snapshot
short_description: Fetch one commit of a Hub repository and prove it whole
description:
  - Downloads with C(huggingface_hub), pinned to a commit, after checking that the disk has room.
  - Compares every file's size and hash with the Hub's listing, and fetches again only those that differ.
  - Fails if a shard or a tensor that the index names is absent, if a safetensors header is unsound, or if the folder
    holds another file that vLLM would load.
  - A file that it replaces is moved aside, unless it is a weight file that this module fetched.
  - What it fetches with a token can be read only by O(readers), root, and the owner of the folder.
  - The listing is stored, so a commit that was fetched once is verified without the Hub.
  - The work runs in the background at a low priority, outlives a lost connection, and shows its progress.
    An interrupted file is continued. Hosts that share the folder fetch it once.
requirements:
  - huggingface_hub
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
seealso:
  - module: modelops.vllm.vllm_prune
  - module: modelops.vllm.vllm_model_check
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.hub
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
      - Without it, documents, images, a trainer's state and second copies of the weights are left out.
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
  serve:
    description: The release's options for C(vllm serve). They decide which files and tensors vLLM would load.
    type: dict
    default: {}
    version_added: 0.5.0
  draft:
    description: Whether this repository is the release's draft model.
    type: bool
    default: false
    version_added: 0.5.0
  readers:
    description:
      - The accounts that can read what is fetched with a token. One that does not exist yet is passed over.
      - The default is the variable C(vllm_host_user), or else V(vllm).
      - The accounts of the releases that this host has served are always added.
    type: list
    elements: str
    version_added: 0.5.0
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
moved_aside:
  description: For each file that was in the way, where it is now. In check mode, the folder that it would go into.
  type: dict
  returned: success
  version_added: 0.5.0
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

import contextlib
from pathlib import Path
from typing import Any

from ..module_utils._base.errors import Refusal
from ..module_utils._base.events import Phase
from ..module_utils._host import background
from ..module_utils._module import HUB_OPTIONS, Module, execute
from ..module_utils._service.host import Host
from ..module_utils._service.store import ServiceStore
from ..module_utils._spec import options
from ..module_utils._weights.hub import aside, snapshot
from ..module_utils._weights.hub.client import Hub
from ..module_utils._weights.hub.loading import Loader


def readers(named: list[str] | None) -> list[str]:
    """A rollback starts a release under the account that it had."""
    found = ["vllm"] if named is None else list(named)
    with contextlib.suppress(Refusal, OSError):
        found += [each.release.user for store in ServiceStore(Host()).all() for each in store.load().served]
    return found


def fetch(module: Module) -> dict[str, Any]:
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
        loader=Loader(options.merge(params["serve"]), params["draft"]),
        readers=readers(params["readers"]),
    )
    hub = Hub(params["repo_id"], params["endpoint"] or None, params["token"] or None, params["retries"])
    if module.check_mode:
        result = snapshot.ensure(hub, wanted, dry_run=True)
    else:
        subject = [hub.repo, str(wanted.cache_dir), str(wanted.local_dir)]
        result = background.follow(
            subject, module.cursor, Phase.DOWNLOAD, lambda say: snapshot.ensure(hub, wanted, report=say)
        )
    for each in result.get("checks", []):
        if each["name"] == aside.CHECK:
            module.warn(each["detail"])
    return result


def main() -> None:
    spec = {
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
        "serve": {"type": "dict", "default": {}},
        "draft": {"type": "bool", "default": False},
        "readers": {"type": "list", "elements": "str"},
        **HUB_OPTIONS,
    }
    module = Module(spec, mutually_exclusive=[("cache_dir", "local_dir")], supports_check_mode=True)
    # So check mode can look at a cache before the host has its tools.
    only_looks = module.check_mode and module.params["cache_dir"]
    execute(module, fetch, needs=[] if only_looks else ["huggingface_hub"])


if __name__ == "__main__":
    main()
