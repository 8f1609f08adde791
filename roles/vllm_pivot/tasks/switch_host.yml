---
- name: Switch host | Start, gate and commit
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Switch host | Take another host's compile caches
      ansible.builtin.include_role:
        name: modelops.vllm.vllm_service
        tasks_from: unpack_caches
      vars:
        __vllm_service_cache:
          home: "{{ __vllm_pivot_host.release.home }}"
          user: "{{ __vllm_pivot_host.release.user }}"
          file: "{{ __vllm_pivot_host.cache.take }}"
      when: __vllm_pivot_host.cache.take | length > 0

    - name: Switch host | Get ready for the quality gate
      ansible.builtin.include_tasks: prepare_quality.yml
      when: __vllm_pivot_host.release.quality is defined

    - name: Switch host | Run the before-switch hook
      ansible.builtin.include_tasks: "{{ __vllm_pivot_host.wants.before_switch }}"
      when: __vllm_pivot_host.wants.before_switch | length > 0

    - name: Switch host | Start and gate the release behind the gateway
      modelops.vllm.vllm_rollout:
        step: start
      register: __vllm_pivot

    - name: Switch host | Run the quality gate
      ansible.builtin.include_tasks: quality.yml
      when: __vllm_pivot_host.gated.quality | length > 0

    # Without a quality gate, the host has usually begun this by itself.
    - name: Switch host | Commit it and open the gateway
      modelops.vllm.vllm_rollout:
        step: commit
        results:
          quality: "{{ __vllm_pivot_quality_result }}"
      register: __vllm_pivot

  rescue:
    - name: Switch host | Bring back the last good release and smoke-test it
      modelops.vllm.vllm_rollout:
        step: restore
        failure: "{{ __vllm_pivot_failure }}"
        results:
          quality: "{{ __vllm_pivot_quality_result }}"
      register: __vllm_pivot

- name: Switch host | Run the after-switch hook, if the host serves
  ansible.builtin.include_tasks: after_hook.yml
  when: __vllm_pivot_host.wants.after_switch | length > 0

- name: Switch host | Fetch its compile caches, if a later host can use them
  ansible.builtin.include_role:
    name: modelops.vllm.vllm_service
    tasks_from: fetch_caches
  vars:
    __vllm_service_cache:
      home: "{{ __vllm_pivot_host.release.home }}"
      user: "{{ __vllm_pivot_host.release.user }}"
      file: "{{ __vllm_pivot_host.cache.file }}"
  when: __vllm_pivot_host.cache.give | default(false)

- name: Switch host | Offer them, if they came whole
  modelops.vllm.vllm_rollout:
    step: offer_cache
    results:
      fetched: "{{ vllm_service_cache_result | default({}) }}"
  register: __vllm_pivot
