---
# Every task that registers __vllm_pivot must run: one that a condition skips would overwrite it. So conditions go on includes.
- name: Begin | Look at the host
  modelops.vllm.vllm_rollout:
    step: observe
    command: "{{ __vllm_pivot_command }}"
    given: "{{ __vllm_pivot_given | default({}) }}"
  register: __vllm_pivot
  tags: [always]

- name: Begin | Ask the rest of the fleet, if a host is to get what that serves  # noqa: run-once[task]
  ansible.builtin.include_tasks: ask.yml
  loop: "{{ ansible_play_batch | map('extract', hostvars, ['__vllm_pivot', 'others']) | select('defined') | first | default([]) }}"
  loop_control:
    loop_var: __vllm_pivot_peer
  run_once: true

- name: Begin | Get ready to look an image's tag up
  ansible.builtin.include_tasks: skopeo.yml
  when: >-
    inventory_hostname == ansible_play_batch[0]
    and ansible_play_batch | map('extract', hostvars, ['__vllm_pivot', 'has_tag']) | select('defined') | list | length > 0

- name: Begin | Plan what each host has to do  # noqa: run-once[task]
  modelops.vllm.vllm_rollout:
    step: plan
    results:
      others: "{{ vllm_pivot_answers | default({}) }}"
  environment: "{{ __vllm_pivot_host.wants.environment | default({}) }}"
  run_once: true
  register: __vllm_pivot
