---
- name: Bisect build | Drop the results of the last build  # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    vllm_engine_result: {}
    vllm_model_check_result: {}
    __vllm_pivot_fault:

- name: Bisect build | Install, start and gate it
  block:
    - name: Bisect build | Install it
      ansible.builtin.import_tasks: engine.yml

    - name: Bisect build | Ask it about the model
      ansible.builtin.import_tasks: assemble.yml

    - name: Bisect build | Start it behind the closed gateway
      modelops.vllm.vllm_rollout:
        step: start_build
      environment: "{{ __vllm_pivot_host.wants.environment }}"
      vars:
        ansible_python_interpreter: "{{ __vllm_pivot_python }}"
      register: __vllm_pivot

    - name: Bisect build | Run the gates
      ansible.builtin.import_tasks: gates.yml

  rescue:
    - name: Bisect build | Keep what failed
      ansible.builtin.set_fact:
        __vllm_pivot_fault: "{{ __vllm_pivot_failure }}"

    # A step that fails leaves only a part of it in the fact.
    - name: Bisect build | Take up what is known of the host
      modelops.vllm.vllm_rollout:
        step: take_up
      register: __vllm_pivot

- name: Bisect build | Judge it, and choose the next
  modelops.vllm.vllm_rollout:
    step: judge_build
    results: "{{ __vllm_pivot_results }}"
    gates: "{{ __vllm_pivot_gate_results }}"
    failure: "{{ __vllm_pivot_fault or omit }}"
  environment: "{{ __vllm_pivot_host.wants.environment }}"
  vars:
    ansible_python_interpreter: "{{ __vllm_pivot_python }}"
  register: __vllm_pivot
