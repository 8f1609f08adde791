---
- name: Prune | Look at the host
  ansible.builtin.import_tasks: survey.yml

- name: Prune | Free the disk
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Prune | Lock the host
      ansible.builtin.import_tasks: lock.yml

    - name: Prune | Remove old engines and snapshots
      modelops.vllm.vllm_prune:
        host_dir: "{{ vllm_host_dir }}"
        cache_dir: "{{ vllm_model_cache_dir }}"
        keep: "{{ vllm_pivot_prune_keep }}"
      register: __vllm_pivot_pruned

    - name: Prune | Note it
      ansible.builtin.set_fact:
        vllm_pivot_state: "{{ vllm_pivot_state | combine({'outcome': __vllm_pivot_outcome, 'notes': __vllm_pivot_pruned.lines}) }}"
      vars:
        __vllm_pivot_outcome: "{{ 'unchanged' if __vllm_pivot_pruned is not changed else 'would prune' if ansible_check_mode else 'pruned' }}"

  rescue:
    - name: Prune | Note the failure
      ansible.builtin.import_tasks: failed.yml
