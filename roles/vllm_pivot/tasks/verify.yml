---
- name: Verify | Observe, and require a release that matches its record
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: verify

- name: Verify | Run the gates against what is live
  block:
    - name: Verify | Run the gates
      ansible.builtin.include_tasks: gates.yml
      when: __vllm_pivot_next == 'gates'

  rescue:
    - name: Verify | Go on to the report, which says what failed
      ansible.builtin.debug:
        var: ansible_failed_task.name
        verbosity: 1

- name: Verify | Note the gates
  modelops.vllm.vllm_rollout:
    step: verified
    gates: "{{ __vllm_pivot_gate_results }}"
  register: __vllm_pivot
