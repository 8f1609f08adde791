---
- name: Uninstall | Observe, and refuse to take away a part of a group
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: uninstall

- name: Uninstall | Take away what the collection created
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Uninstall | Stop and delete its units
      modelops.vllm.vllm_rollout:
        step: remove
      register: __vllm_pivot

    - name: Uninstall | Ask the fleet, which may share the host's storage
      ansible.builtin.include_tasks: ask.yml
      loop: "{{ groups.vllm | default(groups.all) | union(ansible_play_hosts_all) | sort }}"
      loop_control:
        loop_var: __vllm_pivot_peer

    - name: Uninstall | Delete its files and accounts
      modelops.vllm.vllm_uninstall:
        host_dir: "{{ __vllm_pivot_host.wants.dir }}"
        cache_dir: "{{ __vllm_pivot_hub.cache_dir }}"
        user: "{{ lookup('modelops.vllm._variables', 'vllm_host_user') }}"
        tls_files: "{{ __vllm_pivot_host.wants.question.certificate }}"
        weights: "{{ __vllm_pivot_host.wants.uninstall_weights }}"
        peers: "{{ vllm_pivot_answers }}"
        leaving: "{{ ansible_play_batch | zip(ansible_play_batch | map('extract', hostvars, '__vllm_pivot')) | selectattr('1.is_leaving') | map('first') }}"
      throttle: 1  # hosts that share their storage would keep each other out
      register: __vllm_pivot_uninstalled
      failed_when: false  # the next task notes it
      when: __vllm_pivot_next == 'uninstall'

    - name: Uninstall | Note it
      modelops.vllm.vllm_rollout:
        step: uninstalled
        results:
          uninstall: "{{ __vllm_pivot_uninstalled }}"
      register: __vllm_pivot
