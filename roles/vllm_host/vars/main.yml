---
__vllm_host_vars: "{{ lookup('modelops.vllm._variables', 'vllm_host') }}"

__vllm_host_missing: >-
  {{ (vllm_host_state.system.packages + (vllm_host_state.system.compilers if __vllm_host_vars.compilers else []))
     | select('in', vllm_host_state.missing_packages) }}

__vllm_host_tools: "{{ __vllm_host_vars.dir }}/tools"
__vllm_host_tools_stamp: "{{ __vllm_host_tools }}/.installed-{{ lookup('ansible.builtin.file', 'requirements.txt') | hash('sha256') }}"
__vllm_host_family: "{{ vllm_host_state.system.family }}"
