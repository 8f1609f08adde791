---
# For a host that is not in the play. It adds the answer, or the failure, to vllm_pivot_answers.
- name: Ask | Read what is in use on {{ __vllm_pivot_peer }}  # noqa: run-once[task]
  modelops.vllm.vllm_usage_info:
    keep: >-
      {{ [lookup('modelops.vllm._variables', 'vllm_pivot_prune_keep'),
          lookup('modelops.vllm._variables', 'vllm_pivot_prune_keep', hosts=[__vllm_pivot_peer])] | max }}
  delegate_to: "{{ __vllm_pivot_peer }}"
  vars:
    # Ansible would put the asking host's name into an address or a login that is made from this.
    inventory_hostname: "{{ __vllm_pivot_peer }}"  # noqa: var-naming[read-only]
  run_once: true
  timeout: 120  # a dead NFS server would hold it for ever
  ignore_errors: true
  ignore_unreachable: true
  register: __vllm_pivot_asked

- name: Ask | Keep the answer  # noqa: run-once[task]
  ansible.builtin.set_fact:
    vllm_pivot_answers: "{{ vllm_pivot_answers | default({}) | combine({__vllm_pivot_peer: __vllm_pivot_asked}) }}"
  run_once: true
