---
- name: Switch host | Note that it has begun, and drop the gates of an earlier switch
  ansible.builtin.set_fact:
    vllm_pivot_state: "{{ vllm_pivot_state | combine({'outcome': 'switching'}) }}"
    __vllm_pivot_start: {}
    __vllm_pivot_smoke: {}
    __vllm_pivot_bench: {}
    __vllm_pivot_smoke_again: {}

- name: Switch host | Start, gate and commit
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Switch host | Plan the smoke test
      ansible.builtin.set_fact:
        __vllm_pivot_smoke_arguments: "{{ __vllm_pivot_release | modelops.vllm._smoke_arguments(vllm_host_state.record, __vllm_pivot_peers) }}"
      vars:
        __vllm_pivot_others: "{{ ansible_play_hosts_all | reject('eq', inventory_hostname) }}"
        __vllm_pivot_peers: >-
          {{ dict(__vllm_pivot_others | zip(__vllm_pivot_others | map('extract', hostvars) | map(attribute='__vllm_pivot_live', default={}))) }}

    - name: Switch host | Take another host's compile caches
      ansible.builtin.include_tasks: cache_take.yml
      when: __vllm_pivot_cache_files | length > 0

    - name: Switch host | Run the before-switch hook
      ansible.builtin.include_tasks: "{{ __vllm_pivot_vars.before_switch }}"
      when: __vllm_pivot_vars.before_switch | length > 0

    # From here to the commit, every task is outage.
    - name: Switch host | Start the release behind the gateway
      modelops.vllm.vllm_release:
        state: started
        release: "{{ __vllm_pivot_release }}"
        replaces: "{{ __vllm_pivot_serving_id }}"
        pivot: "{{ vllm_service_pivot }}"
      register: __vllm_pivot_start

    - name: Switch host | Run the gates
      ansible.builtin.import_tasks: gates.yml
      vars:
        __vllm_pivot_gated:
          release: "{{ __vllm_pivot_release }}"
          smoke: "{{ __vllm_pivot_smoke_arguments }}"
          urls: "{{ __vllm_pivot_start.urls }}"
          gpus: "{{ __vllm_pivot_start.gpus }}"
          baseline: "{{ __vllm_pivot_baseline }}"

    - name: Switch host | Commit it and open the gateway
      modelops.vllm.vllm_release:
        state: committed
        gates: "{{ __vllm_pivot_gates }}"
        points: "{{ __vllm_pivot_bench.points | default([]) }}"
        reference: "{{ __vllm_pivot_smoke.results[0].reference | default(none) or omit }}"
        pivot: "{{ vllm_service_pivot }}"
      register: __vllm_pivot_commit

    - name: Switch host | Note the success
      ansible.builtin.set_fact:
        vllm_pivot_state: "{{ vllm_pivot_state | combine(__vllm_pivot_row, recursive=true) }}"
        __vllm_pivot_serving_id: "{{ __vllm_pivot_commit.id }}"
        __vllm_pivot_live:
          id: "{{ __vllm_pivot_commit.id }}"
          release: "{{ __vllm_pivot_release }}"
          reference: "{{ __vllm_pivot_smoke.results[0].reference }}"
      vars:
        __vllm_pivot_row:
          outcome: switched
          serving: "{{ __vllm_pivot_commit.serving }}"
          gates: "{{ __vllm_pivot_gates }}"
          points: "{{ __vllm_pivot_bench.points | default([]) }}"
          start_seconds: "{{ __vllm_pivot_start.start_seconds }}"
          before: "{{ __vllm_pivot_before }}"

  rescue:
    - name: Switch host | Roll back
      ansible.builtin.import_tasks: restore.yml

- name: Switch host | Finish
  when: vllm_pivot_state.serving not in ['nothing', 'unknown']
  block:
    - name: Switch host | Run the after-switch hook
      ansible.builtin.include_tasks: "{{ __vllm_pivot_vars.after_switch }}"
      when: __vllm_pivot_vars.after_switch | length > 0

  rescue:
    - name: Switch host | Note the hook's failure
      ansible.builtin.import_tasks: failed.yml

- name: Switch host | Offer its compile caches
  ansible.builtin.include_tasks: cache_give.yml
  when: vllm_pivot_state.outcome == 'switched' and __vllm_pivot_cache_is_wanted
