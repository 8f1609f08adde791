---
DOCUMENTATION:
  name: _workflow_as_resolved
  short_description: Hold a request to what a workflow's plan resolved
  version_added: 0.2.0
  description:
    - Private to the collection's playbooks and roles.
  positional: wishes, artifact, host
  options:
    _input:
      description: A host's request, from M(modelops.vllm.vllm_request).
      type: dict
      required: true
    wishes:
      description: What the operator asked for.
      type: dict
      required: true
    artifact:
      description: The value of C(vllm_pivot_resolved).
      type: dict
      required: true
    host:
      description: The host's name in the inventory.
      type: str
      required: true

EXAMPLES: |
  - name: Show the request
    ansible.builtin.debug:
      msg: "{{ request | modelops.vllm._workflow_as_resolved(wishes, vllm_pivot_resolved, inventory_hostname) }}"

RETURN:
  _value:
    description: The request with the plan's engine and commits. One for another model or other settings is refused.
    type: dict
