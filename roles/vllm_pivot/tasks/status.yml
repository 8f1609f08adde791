---
- name: Status | Look at the host
  ansible.builtin.import_tasks: survey.yml

- name: Status | Fill its row from the record
  ansible.builtin.set_fact:
    vllm_pivot_state: "{{ vllm_host_state | modelops.vllm._status_row }}"
