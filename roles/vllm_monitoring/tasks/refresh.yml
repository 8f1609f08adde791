---
# At the end of a run that has moved hosts. It writes only where the monitoring playbook has, and never fails that run.
- name: Refresh | Bring the targets up to date
  ignore_unreachable: true
  block:
    - name: Refresh | Look for earlier targets
      ansible.builtin.include_tasks: look.yml
      loop: ["{{ __vllm_monitoring_vars }}"]  # a loop's variable stays the same when a task is delegated
      loop_control:
        loop_var: __vllm_monitoring_place
        label: "{{ __vllm_monitoring_place.host }}"

    - name: Refresh | Write them again
      ansible.builtin.include_tasks: main.yml
      when: __vllm_monitoring_in_use.stat.exists
  rescue:
    - name: Refresh | Say that they are out of date
      ansible.builtin.debug:
        msg: The targets in {{ __vllm_monitoring_vars.dir }} could not be brought up to date. Run the monitoring playbook.
