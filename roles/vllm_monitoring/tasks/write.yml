---
- name: Write | Write the files  # noqa: run-once[task]
  run_once: true
  delegate_to: "{{ __vllm_monitoring_place.host }}"
  vars:
    ansible_become: "{{ __vllm_monitoring_place.host != 'localhost' }}"
    # Ansible would put the asking host's name into an address or a login that is made from this.
    inventory_hostname: "{{ __vllm_monitoring_place.host }}"  # noqa: var-naming[read-only]
  block:
    - name: Write | Create their folder
      ansible.builtin.file:  # noqa: risky-file-permissions
        path: "{{ __vllm_monitoring_place.dir }}"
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
        dest: "{{ __vllm_monitoring_place.dir }}/{{ item.key }}"
        follow: true
        mode: "{{ __vllm_monitoring_file.stat.mode | default('0644') }}"
      loop: "{{ __vllm_monitoring_seen | modelops.vllm._scrape_targets(__vllm_monitoring_text, groups.all) | dict2items }}"
      loop_control:
        label: "{{ item.key }}"
      vars:
        __vllm_monitoring_text: "{{ __vllm_monitoring_earlier.content | default('') | b64decode }}"

    - name: Write | Look for earlier alert rules and an earlier dashboard
      ansible.builtin.stat:
        path: "{{ __vllm_monitoring_place.dir }}/{{ item }}"
        follow: true
        checksum_algorithm: sha256
      loop: [vllm-alerts.yml, vllm-dashboard.json]
      register: __vllm_monitoring_files

    - name: Write | Write the alert rules and the dashboard
      ansible.builtin.copy:
        src: "{{ item.item }}"
        dest: "{{ __vllm_monitoring_place.dir }}/{{ item.item }}"
        follow: true
        mode: "{{ item.stat.mode | default('0644') }}"
      loop: "{{ __vllm_monitoring_files.results | rejectattr('item', 'in', __vllm_monitoring_edited) }}"
      loop_control:
        label: "{{ item.item }}"

    - name: Write | Keep those that were edited
      ansible.builtin.debug:
        msg: "{{ __vllm_monitoring_edited | join(' and ') }} was edited, and stays as it is. To get the collection's, move it away and run this again."
      when: __vllm_monitoring_edited | length > 0
