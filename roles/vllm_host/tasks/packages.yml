---
- name: Packages | Show what would be installed
  ansible.builtin.debug:
    msg: Would install {{ __vllm_host_install | join(', ') }}.
  changed_when: true
  when: ansible_check_mode

- name: Packages | Install with apt
  ansible.builtin.apt:
    name: "{{ __vllm_host_install }}"
    update_cache: true
    install_recommends: false
    # Debian would start each package's service as it is installed.
    policy_rc_d: 101
    lock_timeout: 300
  # Ubuntu's needrestart would restart whatever maps an upgraded library, such as a vLLM unit that was written by hand.
  environment: "{{ __vllm_host_vars.environment | combine({'NEEDRESTART_SUSPEND': '1'}) }}"
  when: not ansible_check_mode and __vllm_host_family == 'debian'

- name: Packages | Install with dnf
  ansible.builtin.dnf:
    name: "{{ __vllm_host_install }}"
  environment: "{{ __vllm_host_vars.environment }}"
  when: not ansible_check_mode and __vllm_host_family == 'rhel'
