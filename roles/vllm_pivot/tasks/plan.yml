---
- name: Plan | Read the engine's variables
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_engine
    tasks_from: variables

- name: Plan | Read the model's variables
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_model
    tasks_from: variables

- name: Plan | Begin afresh
  ansible.builtin.import_tasks: forget.yml
  when: __vllm_pivot_vars.hardware | length > 0

- name: Plan | Check the input and look at the hosts
  any_errors_fatal: true
  block:
    - name: Plan | Check the model's profile and the variables  # noqa: run-once[task]
      modelops.vllm.vllm_request:
        wishes: "{{ __vllm_pivot_wishes }}"
      run_once: true

    - name: Plan | Look at the host
      ansible.builtin.import_tasks: survey.yml
      when: __vllm_pivot_vars.hardware | length == 0

    - name: Plan | Check the groups that serve one replica  # noqa: run-once[task]
      ansible.builtin.set_fact:
        __vllm_pivot_places: "{{ __vllm_pivot_surveys | modelops.vllm._declared_places(groups) }}"
      run_once: true
      when: __vllm_pivot_vars.hardware | length == 0

    - name: Plan | Work out what the host should serve
      modelops.vllm.vllm_request:
        wishes: "{{ __vllm_pivot_wishes }}"
        host: "{{ vllm_host_state | default(omit) }}"
        hardware: "{{ __vllm_pivot_vars.hardware or omit }}"
        nodes: "{{ __vllm_pivot_nodes }}"
      register: __vllm_pivot_wanted

    - name: Plan | Resolve what the workflow will ship
      ansible.builtin.import_tasks: workflow_resolve.yml
      when: __vllm_pivot_vars.workflow

- name: Plan | Keep the host's request
  ansible.builtin.set_fact:
    __vllm_pivot_request: "{{ __vllm_pivot_wanted.request }}"

- name: Plan | Count the memory
  check_mode: true
  vars:
    __vllm_pivot_stored: "{{ __vllm_pivot_wanted.stored }}"
    __vllm_pivot_hardware: "{{ __vllm_pivot_vars.hardware or __vllm_pivot_host_hardware }}"
  block:
    - name: Plan | Run the gates that need no engine
      ansible.builtin.import_tasks: fit.yml
      # A pivot asks no fit of a CPU host, so its workflow must get past the plan.
      when: not __vllm_pivot_vars.workflow or __vllm_host_vars.require_gpus or vllm_host_state.gpus | length > 0
  rescue:
    - name: Plan | Note that one failed
      ansible.builtin.set_fact:
        __vllm_pivot_is_refused: true

- name: Plan | Fill the host's row of the report
  ansible.builtin.set_fact:
    vllm_pivot_state:
      outcome: "{{ 'failed' if __vllm_pivot_is_refused else 'planned' }}"
      serving: "{{ vllm_host_state.serving | default('-') }}"
      gates: "{{ __vllm_pivot_gates | combine(__vllm_pivot_fit_gates) }}"
      notes: "{{ __vllm_pivot_resolved_notes }}"
      model: "{{ __vllm_pivot_wanted.request.name }}"
      hardware: "{{ __vllm_pivot_vars.hardware or vllm_host_state.gpus }}"
      nodes: "{{ __vllm_pivot_nodes | int }}"
      fit: "{{ __vllm_pivot_fit | dict2items | rejectattr('key', 'in', ['checks', 'changed', 'failed', 'msg', 'exception']) | items2dict }}"

- name: Plan | Print the layouts  # noqa: run-once[task]
  modelops.vllm.vllm_plan:
    hosts: "{{ __vllm_pivot_states }}"
  run_once: true
  register: __vllm_pivot_layouts

- name: Plan | Report
  ansible.builtin.import_tasks: report.yml
