---
# At the end of a run that has moved hosts. It writes only where the monitoring playbook has, and never fails that run.
- name: Refresh | Bring the targets up to date
  ignore_unreachable: true
  block:
    - name: Refresh | Look for earlier targets  # noqa: run-once[task]
      ansible.builtin.stat:
        path: "{{ __vllm_monitoring_targets }}"
      run_once: true
      delegate_to: "{{ __vllm_monitoring_vars.host }}"
      vars:
        ansible_become: "{{ __vllm_monitoring_vars.host != 'localhost' }}"
        ansible_host: "{{ __vllm_monitoring_address }}"
      register: __vllm_monitoring_in_use

    - name: Refresh | Write them again
      ansible.builtin.include_tasks: main.yml
      when: __vllm_monitoring_in_use.stat.exists
  rescue:
    - name: Refresh | Say that they are out of date
      ansible.builtin.debug:
        msg: The targets in {{ __vllm_monitoring_targets }} could not be brought up to date. Run the monitoring playbook.
