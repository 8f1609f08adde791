---
- name: Write | Write the files  # noqa: run-once[task]
  run_once: true
  delegate_to: "{{ __vllm_monitoring_vars.host }}"
  vars:
    ansible_become: "{{ __vllm_monitoring_vars.host != 'localhost' }}"
  block:
    - name: Write | Create their folder
      ansible.builtin.file:  # noqa: risky-file-permissions
        path: "{{ __vllm_monitoring_vars.dir }}"
        state: directory

    - name: Write | Look for earlier targets
      ansible.builtin.stat:
        path: "{{ __vllm_monitoring_targets }}"
        follow: true
      register: __vllm_monitoring_file

    - name: Write | Read them
      ansible.builtin.slurp:
        src: "{{ __vllm_monitoring_targets }}"
      register: __vllm_monitoring_earlier
      when: __vllm_monitoring_file.stat.exists

    - name: Write | Write the targets
      ansible.builtin.copy:
        content: "{{ item.value | to_nice_json }}\n"
        dest: "{{ __vllm_monitoring_vars.dir }}/{{ item.key }}"
        follow: true
        mode: "{{ __vllm_monitoring_file.stat.mode | default('0644') }}"
      loop: "{{ __vllm_monitoring_seen | modelops.vllm._scrape_targets(__vllm_monitoring_text, groups.all) | dict2items }}"
      loop_control:
        label: "{{ item.key }}"
      vars:
        __vllm_monitoring_text: "{{ __vllm_monitoring_earlier.content | default('') | b64decode }}"

    - name: Write | Look for earlier alert rules
      ansible.builtin.stat:
        path: "{{ __vllm_monitoring_rules }}"
        follow: true
        checksum_algorithm: sha256
      register: __vllm_monitoring_rules_file

    - name: Write | Write the alert rules
      ansible.builtin.copy:
        src: vllm-alerts.yml
        dest: "{{ __vllm_monitoring_rules }}"
        follow: true
        mode: "{{ __vllm_monitoring_rules_file.stat.mode | default('0644') }}"
      when: not __vllm_monitoring_rules_are_edited

    - name: Write | Keep alert rules that were edited
      ansible.builtin.debug:
        msg: "{{ __vllm_monitoring_rules }} was edited, and stays as it is. To get the collection's rules, move it away and run this again."
      when: __vllm_monitoring_rules_are_edited
