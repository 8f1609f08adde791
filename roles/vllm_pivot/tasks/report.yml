---
- name: Report | Unlock the host
  ansible.builtin.import_tasks: unlock.yml

- name: Report | Report on the fleet  # noqa: run-once[task]
  run_once: true
  block:
    - name: Report | Print the gate table
      modelops.vllm.vllm_report:
        hosts: "{{ __vllm_pivot_states }}"
      register: __vllm_pivot_printed

    - name: Report | Publish it as an artifact
      ansible.builtin.set_stats:
        data:
          vllm_pivot_report: "{{ __vllm_pivot_states }}"
          vllm_pivot_table: "{{ [__vllm_pivot_layouts.table | default(''), __vllm_pivot_printed.table] | select | join('\n\n') }}"
        aggregate: false

    - name: Report | Write it as JSON
      ansible.builtin.copy:
        content: "{{ {'format': 1, 'hosts': __vllm_pivot_states} | to_nice_json }}\n"
        dest: "{{ __vllm_pivot_vars.report_file }}"
        mode: "0644"
      delegate_to: localhost
      become: false
      vars:
        ansible_become: false
      changed_when: false
      when: __vllm_pivot_vars.report_file | length > 0

- name: Report | Fail the hosts that are in trouble
  ansible.builtin.fail:
    msg: >-
      {{ 'ROLLBACK FAILED: THIS HOST MAY BE SERVING NOTHING' if vllm_pivot_state.outcome == 'ROLLBACK FAILED' else vllm_pivot_state.outcome }}.
      The table above says why.
  when: inventory_hostname in __vllm_pivot_states | modelops.vllm._troubled
