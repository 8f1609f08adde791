---
- name: Bisect prepare | Get ready, while the host serves
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Bisect prepare | Turn to the service
      ansible.builtin.include_tasks: take_up.yml

    - name: Bisect prepare | Refuse to leave no host serving, unless the operator has named this one
      ansible.builtin.include_tasks: outage.yml

    - name: Bisect prepare | Check that the model fits the cards
      ansible.builtin.include_tasks: fit.yml
      when: vllm_host_state.gpus | length > 0

    - name: Bisect prepare | List the commits, or go on with an earlier search
      ansible.builtin.include_tasks: bisect_open.yml

  rescue:
    - name: Bisect prepare | Note the refusal
      modelops.vllm.vllm_rollout:
        step: refused
        failure: "{{ __vllm_pivot_failure }}"
      register: __vllm_pivot
