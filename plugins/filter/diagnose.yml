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
      description: The log, as vLLM or C(journalctl) prints it, of up to 64 million characters.
      type: str
      required: true
    stalled:
      description: The server has stopped making progress, so its last lines may name a hang.
      type: bool
      default: false

EXAMPLES: |
  - name: Name the cause, and not the error that wraps it
    ansible.builtin.debug:
      msg: "{{ (log | modelops.vllm.diagnose).kind }}"
    vars:
      log: |
        ValueError: No available memory for the cache blocks.
        RuntimeError: Engine core initialization failed. See root cause above.
    # => "kv_cache_too_small"

  - name: Explain a start that has gone quiet
    ansible.builtin.debug:
      msg: "{{ ('INFO vLLM is using nccl==2.28.9' | modelops.vllm.diagnose(stalled=true)).kind }}"
    # => "nccl_p2p_hang"

RETURN:
  _value:
    description: C(kind), the line that is the C(evidence), and a C(remedy).
    type: dict
