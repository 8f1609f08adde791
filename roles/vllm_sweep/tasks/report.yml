---
- name: Report | Gather and write the results
  when: not ansible_check_mode
  block:
    - name: Report | Read the host's points
      ansible.builtin.import_tasks: journal.yml

    - name: Report | Note them
      ansible.builtin.set_fact:
        __vllm_sweep_host: "{{ __vllm_sweep_host | combine({'points': __vllm_sweep_journaled}) }}"

    - name: Report | Write the results  # noqa: run-once[task]
      modelops.vllm.vllm_sweep:
        step: report
        hosts: "{{ __vllm_sweep_hosts }}"
        dest: "{{ __vllm_sweep_vars.dir }}"
      module_defaults:
        modelops.vllm.vllm_sweep: "{{ __vllm_sweep_arguments }}"
      run_once: true
      register: __vllm_sweep_written

    - name: Report | Publish them as an artifact  # noqa: run-once[task]
      ansible.builtin.set_stats:
        data:
          vllm_sweep_results: "{{ __vllm_sweep_written.run }}"
        aggregate: false
      run_once: true

    # While a host is missing, the journals stay, so that the next run only fills the gaps.
    - name: Report | Forget the run on the host
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: ["{{ __vllm_sweep_view.journal }}", "{{ __vllm_sweep_prompts | dirname }}"]
      when: ansible_play_hosts == ansible_play_hosts_all

- name: Report | Show what each host serves
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_pivot
    tasks_from: report

- name: Report | Fail a sweep that measured nothing
  ansible.builtin.fail:
    msg: No point could be measured. The summary above says why.
  when: not ansible_check_mode and __vllm_sweep_written.run.points | length == 0
