---
# All that a pivot does while the old model still serves. switch.yml and report.yml follow, each in a play of its own.
- name: Check everything before any host changes
  any_errors_fatal: true
  block:
    - name: Check the input and the hosts
      ansible.builtin.import_tasks: preflight.yml

# From here on no host fails before the report. It notes what went wrong, and that stops the rollout.
- name: Stage the release
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Check that the host's record can be trusted
      ansible.builtin.import_tasks: undisputed.yml

    - name: Check that the model fits the cards
      ansible.builtin.import_tasks: fit.yml
      when: vllm_host_state.gpus | length > 0

    - name: Lock the host and install the engine
      ansible.builtin.import_tasks: provide.yml

    - name: Settle the options for this layout and engine
      ansible.builtin.set_fact:
        __vllm_pivot_request: "{{ __vllm_pivot_request | modelops.vllm._settled(__vllm_pivot_layout, __vllm_pivot_version, vllm_host_state.gpus) }}"
      vars:
        __vllm_pivot_version: "{{ vllm_engine_result.engine.version }}"
        __vllm_pivot_layout: "{{ __vllm_pivot_fit.layout | default(__vllm_pivot_request.layout) }}"

    - name: Check and fetch the model
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_model
      vars:
        vllm_model_engine: "{{ vllm_engine_result.engine }}"
        vllm_model_snapshots: "{{ __vllm_pivot_request.snapshots }}"
        __vllm_model_given:
          serve: "{{ __vllm_pivot_request.serve }}"
          env: "{{ __vllm_pivot_request.env }}"
          waive: "{{ __vllm_pivot_vars.waive }}"

    - name: Put the release together
      ansible.builtin.set_fact:
        __vllm_pivot_release: "{{ __vllm_pivot_staged_release | combine({'group': __vllm_pivot_place.group} if __vllm_pivot_place.group else {}) }}"
        __vllm_pivot_baseline: "{{ __vllm_pivot_request.baseline }}"

    - name: Write its units
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_service
      vars:
        __vllm_service_given:
          release: "{{ __vllm_pivot_release }}"

    - name: Hold the release to what the workflow staged
      ansible.builtin.import_tasks: workflow_staged.yml
      when: __vllm_pivot_vars.workflow and not ansible_check_mode

    - name: Set up the gateway
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_gateway
      vars:
        __vllm_gateway_awaits_port: "{{ vllm_service_result.takes_over | length > 0 and __vllm_pivot_current is none }}"
      when: __vllm_pivot_place.head | length == 0

    - name: Note that it is staged
      ansible.builtin.import_tasks: staged.yml

  rescue:
    - name: Note the failure
      ansible.builtin.import_tasks: failed.yml

- name: See that a group's nodes agree
  ansible.builtin.import_tasks: agree.yml

- name: Keep the gates of the staging
  ansible.builtin.set_fact:
    __vllm_pivot_staged_gates: "{{ __vllm_pivot_fit_gates | combine(__vllm_pivot_supply_gates) }}"

- name: Note the gates so far
  ansible.builtin.set_fact:
    vllm_pivot_state: "{{ vllm_pivot_state | combine({'gates': __vllm_pivot_gates}) }}"
