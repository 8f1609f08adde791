#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_request
short_description: Turn a model's name and a run's variables into what one host should serve
description:
  - Runs on the controller. It checks the profile, and lays the host's card entry and the overrides over it.
  - Used by the C(vllm_pivot) role, whose variables these options mirror.
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - modelops.vllm._common
options:
  wishes:
    description:
      - What the operator asked for, under C(model), C(catalogs), C(layout), C(speculative), C(engine), C(revision),
        C(serve), C(extra_serve), C(env), C(smoke), C(bench), C(default_engine), C(variant), C(index) and C(cache_dir).
    type: dict
    required: true
  host:
    description: What M(modelops.vllm.vllm_host_info) returned. Without it, only the input is checked.
    type: dict
  hardware:
    description: In place of O(host), a count and a card such as V(8x-b300), as a host that serves nothing.
    type: str
  nodes:
    description: How many such hosts serve the replica together.
    type: int
    default: 1
    version_added: 0.2.0
"""

EXAMPLES = r"""
- name: Check a profile
  modelops.vllm.vllm_request:
    wishes:
      model: minimax-m2.5

- name: See what it means on some cards
  modelops.vllm.vllm_request:
    wishes:
      model: minimax-m2.5
    hardware: 8x-rtx-pro-6000
  register: wanted

- name: Show the layout
  ansible.builtin.debug:
    msg: "{{ wanted.request.layout }}"
  # => "tp4"
"""

RETURN = r"""
request:
  description: The name, layout, engine, snapshots, serve options, environment and gate settings.
  type: dict
  returned: when O(host) or O(hardware) is given
stored:
  description: The catalog's own figures for the request's repositories, as M(modelops.vllm.vllm_fit) takes them.
  type: dict
  returned: when O(host) or O(hardware) is given
"""
