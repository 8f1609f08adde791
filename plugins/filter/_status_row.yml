---
DOCUMENTATION:
  name: _status_row
  short_description: Make a host's row of the report from its record
  version_added: 0.1.0
  description:
    - Private to the collection's playbooks and roles.
  options:
    _input:
      description: What M(modelops.vllm.vllm_host_info) returned.
      type: dict
      required: true

EXAMPLES: |
  - name: Show the outcome of a host that matches its record
    ansible.builtin.debug:
      msg: "{{ (host | modelops.vllm._status_row).outcome }}"
    # => "recorded"

RETURN:
  _value:
    description: Its C(outcome), C(serving), C(gates) and C(notes).
    type: dict
