---
- name: Stage | Turn to the service
  ansible.builtin.import_tasks: take_up.yml

# From here on no host fails before the report. It notes what went wrong, and that stops the rollout.
- name: Stage | Make the release ready to start
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Stage | Fetch and check all that a new release needs
      ansible.builtin.include_tasks: bring.yml
      when: __vllm_pivot_host.command == 'pivot'

    - name: Stage | Lock the host, if that has not been done
      modelops.vllm.vllm_rollout:
        step: lock
      register: __vllm_pivot

    - name: Stage | Install the agent, and write the release's units
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_service
      vars:
        __vllm_service_is_locked: true
        __vllm_service_given:
          release: "{{ __vllm_pivot_host.release }}"
          rollout: "{{ __vllm_pivot_host.rollout }}"
          staging: "{{ __vllm_pivot_host.wants.staging }}"

    - name: Stage | Keep what the host said, and see that the gates will be able to run
      modelops.vllm.vllm_rollout:
        step: staged
        results:
          units: "{{ vllm_service_result }}"
          engine: "{{ vllm_engine_result }}"
      vars:
        # The smoke test's sandbox holds the Python that starts it, and the gates use this one.
        ansible_python_interpreter: "{{ vllm_host_python if vllm_host_has_tools | default(true) else vllm_host_state.python }}"
      register: __vllm_pivot

    - name: Stage | Set up the gateway
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_gateway
      vars:
        __vllm_gateway_is_surveyed: true
        __vllm_gateway_awaits_port: "{{ vllm_service_result.takes_over | length > 0 and __vllm_pivot_host.serving == 'nothing' }}"
      when: __vllm_pivot_host.command == 'pivot' and __vllm_pivot_host.place.head | length == 0

  rescue:
    - name: Stage | Note the failure
      modelops.vllm.vllm_rollout:
        step: failed
        failure: "{{ __vllm_pivot_failure }}"
        results: "{{ __vllm_pivot_results }}"
      register: __vllm_pivot

- name: Stage | See whether there is anything to switch
  modelops.vllm.vllm_rollout:
    step: ready
  register: __vllm_pivot
