---
# No layout is ever committed, so the host's revert timer puts its release back even if this play cannot.
- name: Trials | Measure, out of service
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Trials | Note that the host leaves service
      modelops.vllm.vllm_rollout:
        step: leave_service
      register: __vllm_pivot

    - name: Trials | Run the before-switch hook
      ansible.builtin.include_tasks: "{{ __vllm_pivot_host.wants.before_switch }}"
      when: __vllm_pivot_host.wants.before_switch | length > 0

    - name: Trials | Try each layout or build
      ansible.builtin.include_tasks: "{{ __vllm_pivot_trial.tasks | default('trial.yml') }}"
      loop: "{{ __vllm_pivot_trials }}"
      loop_control:
        loop_var: __vllm_pivot_trial
        label: "{{ __vllm_pivot_trial.label }}"

  rescue:
    - name: Trials | Note the hook's failure
      modelops.vllm.vllm_rollout:
        step: trial_failed
        failure: "{{ __vllm_pivot_failure }}"
      register: __vllm_pivot

  always:
    - name: Trials | Put the host's release back and smoke-test it
      modelops.vllm.vllm_rollout:
        step: put_back
      register: __vllm_pivot

- name: Trials | Run the after-switch hook, if the host serves
  ansible.builtin.include_tasks: after_hook.yml
  when: __vllm_pivot_host.wants.after_switch | length > 0
