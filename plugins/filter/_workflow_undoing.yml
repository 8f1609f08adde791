---
DOCUMENTATION:
  name: _workflow_undoing
  short_description: Decide whether a workflow's rollback returns a host
  version_added: 0.2.0
  description:
    - Private to the collection's playbooks and roles.
  positional: artifact, host
  options:
    _input:
      description: What M(modelops.vllm.vllm_host_info) returned.
      type: dict
      required: true
    artifact:
      description: The value of C(vllm_pivot_staged).
      type: dict
      required: true
    host:
      description: The host's name in the inventory.
      type: str
      required: true

EXAMPLES: |
  - name: Show the decision
    ansible.builtin.debug:
      msg: "{{ vllm_host_state | modelops.vllm._workflow_undoing(vllm_pivot_staged, inventory_hostname) }}"

RETURN:
  _value:
    description: C(target), an entry of the host's record or null, and C(row), the changes to its row of the report.
    type: dict
