---
- name: Refuse an empty inventory
  ansible.builtin.fail:
    msg: The inventory has no hosts. Give one with -i.
  when: groups.all | length == 0

- name: Read the host's record
  modelops.vllm.vllm_host_info:
  register: __vllm_monitoring_survey

# Not from the inventory, which lacks what a pivot was given on its command line.
- name: Read where its gateway listens
  ansible.builtin.slurp:
    src: /etc/modelops-vllm/gateway/haproxy.cfg
  register: __vllm_monitoring_gateway
  when: __vllm_monitoring_survey.record.current is not none and __vllm_monitoring_survey.record.current.release.group.rank | default(0) == 0

- name: Keep the findings
  ansible.builtin.set_fact:
    __vllm_monitoring_found:
      current: "{{ __vllm_monitoring_survey.record.current }}"
      gateway: "{{ __vllm_monitoring_gateway.content | default('') | b64decode }}"
      ssh_address: "{{ ansible_host | default(inventory_hostname) }}"
      address: "{{ __vllm_monitoring_vars.address }}"

- name: Write the files  # noqa: run-once[task]
  run_once: true
  delegate_to: "{{ __vllm_monitoring_vars.host }}"
  vars:
    ansible_become: "{{ __vllm_monitoring_vars.host != 'localhost' }}"
  block:
    - name: Create their folder
      ansible.builtin.file:  # noqa: risky-file-permissions
        path: "{{ __vllm_monitoring_vars.dir }}"
        state: directory

    - name: Look for earlier targets
      ansible.builtin.stat:
        path: "{{ __vllm_monitoring_targets }}"
      register: __vllm_monitoring_file

    - name: Read them
      ansible.builtin.slurp:
        src: "{{ __vllm_monitoring_targets }}"
      register: __vllm_monitoring_earlier
      when: __vllm_monitoring_file.stat.exists

    - name: Write the targets
      ansible.builtin.copy:
        content: "{{ __vllm_monitoring_seen | modelops.vllm._scrape_targets(__vllm_monitoring_text, groups.all) | to_nice_json }}\n"
        dest: "{{ __vllm_monitoring_targets }}"
        mode: "0644"
      vars:
        __vllm_monitoring_text: "{{ __vllm_monitoring_earlier.content | default('') | b64decode }}"

    - name: Write the alert rules
      ansible.builtin.copy:
        src: vllm-alerts.yml
        dest: "{{ __vllm_monitoring_vars.dir }}/vllm-alerts.yml"
        mode: "0644"
