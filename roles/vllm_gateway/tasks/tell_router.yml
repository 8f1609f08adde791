---
- name: Tell router | Bring into line {{ __vllm_gateway_router }}  # noqa: run-once[task]
  modelops.vllm.vllm_router:
    state: refreshed
    answers: "{{ dict(ansible_play_batch | zip(ansible_play_batch | map('extract', hostvars, '__vllm_gateway_own'))) }}"
  delegate_to: "{{ __vllm_gateway_router }}"
  vars:
    inventory_hostname: "{{ __vllm_gateway_router }}"  # noqa: var-naming[read-only]
  run_once: true
