---
DOCUMENTATION:
  name: _worker_row
  short_description: Fill a worker's row from its head's
  version_added: 0.2.0
  description:
    - Private to the collection's playbooks and roles.
  positional: place, rows, followed
  options:
    _input:
      description: The worker's row of the report.
      type: dict
      required: true
    place:
      description: Its place in the group.
      type: dict
      required: true
    rows:
      description: Every host's row.
      type: dict
      required: true
    followed:
      description: What M(modelops.vllm.vllm_release) answered on the worker.
      type: dict
      required: true

EXAMPLES: |
  - name: Show a worker whose head would switch
    ansible.builtin.debug:
      msg: "{{ (row | modelops.vllm._worker_row({'head': 'gpu1'}, {'gpu1': row}, {})).notes }}"
    vars:
      row: {outcome: would switch, serving: nothing, notes: []}
    # => ["a worker of gpu1, where the gates run"]

RETURN:
  _value:
    description: The row.
    type: dict
