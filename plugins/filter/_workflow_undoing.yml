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
  - name: Show where a host goes that the workflow took from green to blue
    ansible.builtin.debug:
      msg: "{{ (host | modelops.vllm._workflow_undoing({'gpu1': staged}, 'gpu1')).target.release.name }}"
    vars:
      staged: {before: green tp4 (c5e5d828), after: blue tp4 (07849c4f)}
    # => "green"

RETURN:
  _value:
    description: C(target), an entry of the host's record or null, and C(row), the changes to its row of the report.
    type: dict
