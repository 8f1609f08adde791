---
- name: Prune | Observe and plan
  ansible.builtin.import_tasks: begin.yml
  vars:
    __vllm_pivot_command: prune

- name: Prune | Free the disk
  environment: "{{ __vllm_pivot_lease }}"
  block:
    - name: Prune | Keep pivots away
      modelops.vllm.vllm_rollout:
        step: hold
      register: __vllm_pivot

    - name: Prune | Read what the host needs
      modelops.vllm.vllm_usage_info:
        keep: "{{ __vllm_pivot_host.wants.prune_keep | default(1) }}"
      timeout: 120  # a dead NFS server would hold it for ever
      ignore_errors: true
      ignore_unreachable: true
      register: __vllm_pivot_usage

    - name: Prune | Gather the answers  # noqa: run-once[task]
      ansible.builtin.set_fact:
        vllm_pivot_answers: "{{ dict(ansible_play_batch | zip(ansible_play_batch | map('extract', hostvars, '__vllm_pivot_usage'))) }}"
      run_once: true

    - name: Prune | Ask the other hosts, which may share its storage
      ansible.builtin.include_tasks: ask.yml
      loop: "{{ groups.vllm | default(groups.all) | union(ansible_play_hosts_all) | difference(ansible_play_batch) | sort }}"
      loop_control:
        loop_var: __vllm_pivot_peer

    - name: Prune | Remove what no recent release uses
      modelops.vllm.vllm_prune:
        host_dir: "{{ __vllm_pivot_host.wants.dir }}"
        cache_dir: "{{ __vllm_pivot_hub.cache_dir }}"
        keep: "{{ __vllm_pivot_host.wants.prune_keep }}"
        peers: "{{ vllm_pivot_answers | dict2items | rejectattr('key', 'eq', inventory_hostname) | items2dict }}"
      register: __vllm_pivot_pruned
      failed_when: false  # the next task notes it
      when: __vllm_pivot_next == 'prune'

    - name: Prune | Note it
      modelops.vllm.vllm_rollout:
        step: pruned
        results:
          prune: "{{ __vllm_pivot_pruned }}"
      register: __vllm_pivot
