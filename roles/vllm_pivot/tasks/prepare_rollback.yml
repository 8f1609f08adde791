---
- name: Prepare rollback | Choose each host's release before any changes
  when: not __vllm_pivot_vars.workflow
  any_errors_fatal: true
  block:
    - name: Prepare rollback | Look at the host
      ansible.builtin.import_tasks: survey.yml

    - name: Prepare rollback | Check that its record can be trusted
      ansible.builtin.import_tasks: undisputed.yml

    - name: Prepare rollback | Find the release in the host's record  # noqa: run-once[task]
      ansible.builtin.set_fact:
        __vllm_pivot_targets: "{{ dict(ansible_play_hosts | zip(__vllm_pivot_records)) | modelops.vllm._rollback_targets(__vllm_pivot_vars.rollback_to) }}"
      vars:
        __vllm_pivot_records: "{{ ansible_play_hosts | map('extract', hostvars, ['vllm_host_state', 'record']) }}"
      run_once: true

- name: Prepare rollback | Choose only the hosts that the workflow switched
  ansible.builtin.import_tasks: workflow_undo.yml
  when: __vllm_pivot_vars.workflow

- name: Prepare rollback | Check the groups that serve one replica  # noqa: run-once[task]
  ansible.builtin.set_fact:
    __vllm_pivot_places: "{{ __vllm_pivot_surveys | modelops.vllm._recorded_places(groups, __vllm_pivot_all_targets) }}"
  vars:
    # In a workflow, each host has found only its own.
    __vllm_pivot_all_targets: >-
      {{ ansible_play_hosts | map('extract', hostvars, '__vllm_pivot_targets') | combine if __vllm_pivot_vars.workflow else __vllm_pivot_targets }}
  run_once: true
  any_errors_fatal: true

- name: Prepare rollback | Set the workers apart
  ansible.builtin.import_tasks: place.yml

- name: Prepare rollback | Stage it from what the host has
  when: __vllm_pivot_targets[inventory_hostname] is not none
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Prepare rollback | Lock the host
      ansible.builtin.import_tasks: lock.yml

    - name: Prepare rollback | Keep the release
      ansible.builtin.set_fact:
        __vllm_pivot_release: "{{ __vllm_pivot_targets[inventory_hostname].release }}"

    - name: Prepare rollback | Write its units
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_service
      vars:
        __vllm_service_given:
          release: "{{ __vllm_pivot_release }}"

    - name: Prepare rollback | Refuse a release whose engine has become the current one's
      ansible.builtin.fail:
        msg: >-
          The engine {{ __vllm_pivot_release.engine.path }} no longer holds the build with which that release passed.
          Put that build back, or name another release with vllm_pivot_rollback_to.
      when: vllm_service_result.id == __vllm_pivot_serving_id != __vllm_pivot_targets[inventory_hostname].id

    - name: Prepare rollback | Note that it is staged
      ansible.builtin.import_tasks: staged.yml

  rescue:
    - name: Prepare rollback | Note the failure
      ansible.builtin.import_tasks: failed.yml

- name: Prepare rollback | See that a group's nodes agree
  ansible.builtin.import_tasks: agree.yml
