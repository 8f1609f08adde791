---
- name: Bisect | Observe and plan
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: bisect
    __vllm_pivot_given:
      engine: "{{ '0' * 40 }}"  # each trial has its own

- name: Bisect | Get ready, while the host serves
  environment: "{{ __vllm_pivot_lease }}"
  when: __vllm_pivot_next == 'stage'
  block:
    - name: Bisect | Turn to the service
      ansible.builtin.include_tasks: take_up.yml

    - name: Bisect | Refuse to leave no host serving, unless the operator has named this one
      ansible.builtin.include_tasks: outage.yml

    - name: Bisect | Check that the model fits the cards
      ansible.builtin.include_tasks: fit.yml
      when: vllm_host_state.gpus | length > 0

    - name: Bisect | List the commits, or go on with an earlier search
      ansible.builtin.include_tasks: bisect_open.yml

  rescue:
    - name: Bisect | Note the refusal
      modelops.vllm.vllm_rollout:
        step: refused
        failure: "{{ __vllm_pivot_failure }}"
      register: __vllm_pivot

- name: Bisect | Search
  when: __vllm_pivot_host.bisection.search is defined
  block:
    # Ansible has no loop that ends on a condition. A search that needs more rounds goes on in the next run.
    - name: Bisect | Try builds
      ansible.builtin.include_tasks: trials.yml
      vars:
        __vllm_pivot_trials: "{{ [{'label': 'a build', 'tasks': 'bisect_round.yml'}] * 40 }}"

    - name: Bisect | Write the report
      ansible.builtin.include_tasks: bisect_close.yml
