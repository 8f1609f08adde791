---
__vllm_host_vars: "{{ lookup('modelops.vllm._variables', 'vllm_host') }}"

__vllm_host_systems:
  debian:
    python: /usr/bin/python3
    packages: [bubblewrap, ca-certificates, libnuma1, python3-venv]
    compilers: [g++, gcc, python3-dev]
  # RHEL 9's own Python, 3.9, is too old for both vLLM and huggingface_hub.
  rhel:
    python: /usr/bin/python3.12
    packages: [bubblewrap, ca-certificates, numactl-libs, python3.12, tar]
    compilers: [gcc, gcc-c++, python3.12-devel]
__vllm_host_system: "{{ __vllm_host_systems[vllm_host_state.system.family] }}"
__vllm_host_missing: >-
  {{ (__vllm_host_system.packages + (__vllm_host_system.compilers if __vllm_host_vars.compilers else []))
     | select('in', vllm_host_state.missing_packages) }}

__vllm_host_tools: "{{ __vllm_host_vars.dir }}/tools"
__vllm_host_tools_stamp: "{{ __vllm_host_tools }}/.installed-{{ lookup('ansible.builtin.file', 'requirements.txt') | hash('sha256') }}"

# Units name these folders unquoted, and their private /tmp would hide any that lay there.
__vllm_host_folder_pattern: '^(?!/tmp(/|$)|/var/tmp(/|$))(/[\w@+.-]+)+/?$'
