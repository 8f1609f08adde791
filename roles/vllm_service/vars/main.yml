---
# What a calling role gives comes last, out of reach of an empty extra variable.
__vllm_service_vars: "{{ lookup('modelops.vllm._variables', 'vllm_service') | combine(__vllm_service_given | default({})) }}"
