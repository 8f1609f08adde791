---
DOCUMENTATION:
  name: _workflow_resolved
  short_description: Note what a workflow's plan resolved for a host
  version_added: 0.2.0
  description:
    - Private to the collection's playbooks and roles.
  positional: wishes, pinned
  options:
    _input:
      description: A host's request, from M(modelops.vllm.vllm_request).
      type: dict
      required: true
    wishes:
      description: What the operator asked for.
      type: dict
      required: true
    pinned:
      description: The same request after M(modelops.vllm.vllm_resolve).
      type: dict
      required: true

EXAMPLES: |
  - name: Work out a request
    modelops.vllm.vllm_request:
      wishes: {model: smollm2-135m, engine: nightly}
      hardware: 8x-b300
    register: wanted

  - name: Show the engine that later jobs are held to
    ansible.builtin.debug:
      msg: "{{ (wanted.request | modelops.vllm._workflow_resolved({}, pinned)).engine }}"
    vars:
      pinned: {engine: {source: 0.35.0}, snapshots: []}
    # => "0.35.0"

RETURN:
  _value:
    description: The host's entry in C(vllm_pivot_resolved).
    type: dict
