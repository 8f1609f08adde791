---
DOCUMENTATION:
  name: diagnose
  short_description: Name the cause of a failure in a vLLM log
  version_added: 0.1.0
  description:
    - Gives the root error, not the vaguer ones that vLLM wraps around it, and a remedy.
    - C(kind) is null for a healthy log, and V(unknown) for a failure that no rule covers.
  options:
    _input:
      description: The log, as vLLM or C(journalctl) prints it.
      type: str
      required: true
    stalled:
      description: The server has stopped making progress, so its last lines may name a hang.
      type: bool
      default: false

EXAMPLES: |
  - name: Explain a failed start
    ansible.builtin.debug:
      msg: "{{ journal.stdout | modelops.vllm.diagnose }}"

RETURN:
  _value:
    description: C(kind), the line that is the C(evidence), and a C(remedy).
    type: dict
