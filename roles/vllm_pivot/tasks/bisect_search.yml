---
# Ansible has no loop that ends on a condition. A search that needs more rounds goes on in the next run.
- name: Bisect search | Try builds
  ansible.builtin.include_tasks: trials.yml
  vars:
    __vllm_pivot_trials: "{{ [{'label': 'a build', 'tasks': 'bisect_round.yml'}] * 40 }}"

- name: Bisect search | Write the report
  ansible.builtin.include_tasks: bisect_close.yml
