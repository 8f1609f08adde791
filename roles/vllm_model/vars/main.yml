---
# What a calling role gives comes last, out of reach of an empty extra variable.
__vllm_model_vars: "{{ lookup('modelops.vllm._variables', 'vllm_model') | combine(__vllm_model_given | default({})) }}"

__vllm_model_driver: "{{ lookup('modelops.vllm._variables', 'vllm_engine_driver') }}"

# Mistral's repositories hold their weights in two formats, and vLLM reads the one that it is told to.
__vllm_model_is_mistral: "{{ item == vllm_model_snapshots[0] and __vllm_model_vars.serve['load-format'] | default('') == 'mistral' }}"
__vllm_model_mistral_files: ["consolidated*", "*.json", "*.jinja", "*.model*", "*.py", "*.txt"]
