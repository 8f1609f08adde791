---
- name: Bisect | Observe and plan
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: bisect
    __vllm_pivot_given:
      engine: "{{ '0' * 40 }}"  # each trial has its own

- name: Bisect | Get ready, while the host serves
  ansible.builtin.include_tasks: bisect_prepare.yml
  when: __vllm_pivot_next == 'stage'

- name: Bisect | Search
  ansible.builtin.include_tasks: bisect_search.yml
  when: __vllm_pivot_host.bisection.search is defined
