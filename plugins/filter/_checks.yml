---
DOCUMENTATION:
  name: _checks
  short_description: Take the checks out of a gate task's result
  version_added: 0.1.0
  description:
    - Private to the collection's playbooks and roles.
    - A task that failed or lost its host without returning checks gives one that failed.
  options:
    _input:
      description: A registered result, of a loop or not.
      type: dict
      required: true

EXAMPLES: |
  - name: List the checks
    ansible.builtin.debug:
      msg: "{{ smoke | modelops.vllm._checks }}"

RETURN:
  _value:
    description: The checks.
    type: list
