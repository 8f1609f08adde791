---
- name: Prune | Look at the host
  ansible.builtin.import_tasks: survey.yml

- name: Prune | Free the disk
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Prune | Lock the host
      ansible.builtin.import_tasks: lock.yml

    - name: Prune | Remove old engines and snapshots
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_model
        tasks_from: prune
      vars:
        __vllm_model_keep: "{{ __vllm_pivot_vars.prune_keep }}"

    - name: Prune | Note it
      ansible.builtin.set_fact:
        vllm_pivot_state: "{{ vllm_pivot_state | combine({'outcome': __vllm_pivot_outcome, 'notes': __vllm_model_pruned.lines}, list_merge='append') }}"
      vars:
        __vllm_pivot_outcome: "{{ 'unchanged' if __vllm_model_pruned is not changed else 'would prune' if ansible_check_mode else 'pruned' }}"

  rescue:
    - name: Prune | Note the failure
      ansible.builtin.import_tasks: failed.yml
