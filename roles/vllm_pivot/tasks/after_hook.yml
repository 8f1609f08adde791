---
- name: After hook | Run it
  block:
    - name: After hook | Run the after-switch hook
      ansible.builtin.include_tasks: "{{ __vllm_pivot_host.wants.after_switch }}"
      when: __vllm_pivot_host.serving not in ['nothing', 'unknown']

  rescue:
    - name: After hook | Note its failure
      modelops.vllm.vllm_rollout:
        step: failed
        failure: "{{ __vllm_pivot_failure }}"
      register: __vllm_pivot
