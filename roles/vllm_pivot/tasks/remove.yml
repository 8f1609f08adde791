---
- name: Remove | Look at the host
  ansible.builtin.import_tasks: survey.yml

- name: Remove | Refuse to remove a part of a group  # noqa: run-once[task]
  ansible.builtin.set_fact:
    __vllm_pivot_places: "{{ __vllm_pivot_surveys | modelops.vllm._recorded_places(groups, {}) }}"
  run_once: true
  any_errors_fatal: true

- name: Remove | Remove the services
  environment: "{{ __vllm_pivot_lease }}"
  block:
    # Not through lock.yml, which refuses the very hosts for which this is the way out.
    - name: Remove | Note that the next step locks the host
      ansible.builtin.set_fact:
        __vllm_service_is_locked: true

    - name: Remove | Stop and delete every unit of the collection
      modelops.vllm.vllm_release:
        state: absent
        pivot: "{{ vllm_service_pivot }}"

    - name: Remove | Note it
      ansible.builtin.set_fact:
        vllm_pivot_state: "{{ vllm_pivot_state | combine({'outcome': 'removed', 'serving': 'nothing'}) }}"
      when: not ansible_check_mode

    - name: Remove | Note what would happen
      ansible.builtin.set_fact:
        vllm_pivot_state: "{{ vllm_pivot_state | combine({'outcome': 'would remove'}) }}"
      when: ansible_check_mode

  rescue:
    - name: Remove | Note the failure
      ansible.builtin.import_tasks: failed.yml
