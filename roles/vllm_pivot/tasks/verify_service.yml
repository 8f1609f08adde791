---
- name: Verify service | Turn to the service
  ansible.builtin.import_tasks: take_up.yml

- name: Verify service | Run the gates against what is live
  block:
    - name: Verify service | Run the gates
      ansible.builtin.include_tasks: gates.yml
      when: __vllm_pivot_next == 'gates'

  rescue:
    - name: Verify service | Go on to the report, which says what failed
      ansible.builtin.debug:
        var: ansible_failed_task.name
        verbosity: 1

- name: Verify service | Note the gates
  modelops.vllm.vllm_rollout:
    step: verified
    gates: "{{ __vllm_pivot_gate_results }}"
  register: __vllm_pivot
