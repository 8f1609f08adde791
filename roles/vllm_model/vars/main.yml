---
# Mistral's repositories hold their weights in two formats, and vLLM reads the one that it is told to.
__vllm_model_is_mistral: "{{ item == vllm_model_snapshots[0] and vllm_model_serve['load-format'] | default('') == 'mistral' }}"
__vllm_model_mistral_files: ["consolidated*", "*.json", "*.jinja", "*.model*", "*.py", "*.txt"]
