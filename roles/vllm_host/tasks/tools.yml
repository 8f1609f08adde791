---
- name: Tools | Look for the environment
  ansible.builtin.stat:
    path: "{{ __vllm_host_tools_stamp }}"
  register: __vllm_host_stamp

- name: Tools | Note whether modules can use it
  ansible.builtin.set_fact:
    vllm_host_has_tools: "{{ __vllm_host_stamp.stat.exists or not ansible_check_mode }}"

- name: Tools | Build the environment
  when: not __vllm_host_stamp.stat.exists
  block:
    - name: Tools | Create its folder
      ansible.builtin.file:
        path: "{{ __vllm_host_tools }}"
        state: directory
        mode: "0755"

    - name: Tools | Copy its requirements
      ansible.builtin.copy:
        src: requirements.txt
        dest: "{{ __vllm_host_tools }}/requirements.txt"
        mode: "0644"

    # The pip module needs libraries that a bare host's Python lacks.
    - name: Tools | Install them
      ansible.builtin.command:
        argv: "{{ item }}"
      loop:
        - ["{{ vllm_host_state.system.python }}", -m, venv, "{{ __vllm_host_tools }}"]
        - ["{{ vllm_host_python }}", -m, pip, install, --no-cache-dir, -r, "{{ __vllm_host_tools }}/requirements.txt"]
      loop_control:
        label: "{{ item[2] }}"
      environment: "{{ __vllm_host_vars.environment }}"
      changed_when: true

    - name: Tools | Mark it complete
      ansible.builtin.file:
        path: "{{ __vllm_host_tools_stamp }}"
        state: touch
        mode: "0644"
