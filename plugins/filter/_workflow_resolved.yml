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
  - name: Show the entry
    ansible.builtin.debug:
      msg: "{{ request | modelops.vllm._workflow_resolved(wishes, pinned) }}"

RETURN:
  _value:
    description: The host's entry in C(vllm_pivot_resolved).
    type: dict
