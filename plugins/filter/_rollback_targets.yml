---
DOCUMENTATION:
  name: _rollback_targets
  short_description: Choose the release that each host rolls back to
  version_added: 0.1.0
  description:
    - Private to the collection's playbooks and roles.
  positional: name
  options:
    _input:
      description: Each host's record.
      type: dict
      required: true
    name:
      description: A release's id or a model's name.
      type: str

EXAMPLES: |
  - name: Choose the previous release of a host that went from green to blue
    ansible.builtin.debug:
      msg: "{{ ({'gpu1': host.record} | modelops.vllm._rollback_targets).gpu1.release.name }}"
    # => "green"

RETURN:
  _value:
    description: An entry of each host's record.
    type: dict
