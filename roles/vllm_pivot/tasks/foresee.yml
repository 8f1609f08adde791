---
- name: Foresee | Turn to the service
  ansible.builtin.import_tasks: take_up.yml

- name: Foresee | Check what only the host can
  block:
    - name: Foresee | See that the Hub has the model's files
      modelops.vllm.vllm_hub_check:
        snapshots: "{{ __vllm_pivot_host.spec.snapshots + __vllm_pivot_host.spec.adapters }}"
        cache_dir: "{{ __vllm_pivot_hub.cache_dir }}"
        token: "{{ __vllm_pivot_hub.token or omit }}"
        endpoint: "{{ __vllm_pivot_hub.endpoint or omit }}"
      environment: "{{ __vllm_pivot_host.wants.environment }}"
      register: __vllm_pivot_listing
      when: __vllm_pivot_host.plan.action in ['create', 'switch']

    - name: Foresee | Note what the model needs of its engine
      modelops.vllm.vllm_rollout:
        step: listed
        results:
          hub: "{{ __vllm_pivot_listing }}"
      register: __vllm_pivot

    - name: Foresee | Count the cards and the memory that it needs beside other services
      ansible.builtin.include_tasks: claim.yml
      when: __vllm_pivot_host.wants.is_placed | default(false)

  rescue:
    - name: Foresee | Note the refusal
      modelops.vllm.vllm_rollout:
        step: refused
        failure: "{{ __vllm_pivot_failure }}"
      register: __vllm_pivot
