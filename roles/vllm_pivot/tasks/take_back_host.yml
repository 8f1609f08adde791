---
- name: Take back host | Aim at the release that it had
  ansible.builtin.set_fact:
    __vllm_pivot_release: "{{ __vllm_pivot_current.release }}"
    __vllm_pivot_abandoned_id: "{{ __vllm_pivot_serving_id }}"
    __vllm_pivot_staged_gates: {}
    __vllm_pivot_baseline: []  # going back is never held up for being slower
    __vllm_pivot_cache: {key: ""}

- name: Take back host | Switch to it
  ansible.builtin.import_tasks: switch_host.yml

- name: Take back host | Note it
  ansible.builtin.set_fact:
    vllm_pivot_state: "{{ vllm_pivot_state | combine({'outcome': 'taken back'}) }}"
  # Where the switch only gated a changed engine, the build from before is gone.
  when: vllm_pivot_state.outcome == 'switched' and __vllm_pivot_serving_id != __vllm_pivot_abandoned_id
