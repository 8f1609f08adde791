---
- name: Journal | Read the points that the host has measured
  ansible.builtin.slurp:
    src: "{{ __vllm_sweep_view.journal }}"
  register: __vllm_sweep_journal
  failed_when: false
