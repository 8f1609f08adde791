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
  - name: Read the result of a task that lost its host
    ansible.builtin.debug:
      msg: "{{ {'unreachable': true} | modelops.vllm._checks | map(attribute='status') }}"
    # => ["fail"]

RETURN:
  _value:
    description: The checks.
    type: list
