---
- name: Preflight | Check what only the host can
  block:
    - name: Preflight | See that the Hub has the model's files
      modelops.vllm.vllm_hub_check:
        snapshots: "{{ __vllm_pivot_host.spec.snapshots }}"
        cache_dir: "{{ __vllm_pivot_hub.cache_dir }}"
        token: "{{ __vllm_pivot_hub.token or omit }}"
        endpoint: "{{ __vllm_pivot_hub.endpoint or omit }}"
      environment: "{{ __vllm_pivot_host.wants.environment }}"
      when: __vllm_pivot_next == 'stage' and __vllm_pivot_host.plan.action in ['create', 'switch']

  rescue:
    - name: Preflight | Note the refusal
      modelops.vllm.vllm_rollout:
        step: refused
        failure: "{{ __vllm_pivot_failure }}"
      register: __vllm_pivot

- name: Preflight | Go on only if no host was refused
  modelops.vllm.vllm_rollout:
    step: proceed
  register: __vllm_pivot
