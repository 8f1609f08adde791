---
# What a calling role gives comes last, out of reach of an empty extra variable.
__vllm_model_vars: "{{ lookup('modelops.vllm._variables', 'vllm_model') | combine(__vllm_model_given | default({})) }}"
__vllm_model_host: "{{ lookup('modelops.vllm._variables', 'vllm_host') }}"

__vllm_model_driver: "{{ lookup('modelops.vllm._variables', 'vllm_engine_driver') }}"

__vllm_model_weights: ["*.safetensors", "*.bin", "*.pt", "*.pth", "*.onnx", "*.onnx_data", "*.onnx.data", "*.h5", "*.msgpack", "*.ot", "*.gguf", "*.tflite"]

__vllm_model_adapters: "{{ __vllm_model_vars.adapters | default([]) }}"
__vllm_model_on_hub: "{{ vllm_model_snapshots | rejectattr('repo', 'match', '/') }}"
__vllm_model_folders: "{{ (vllm_model_snapshots + __vllm_model_adapters) | selectattr('repo', 'match', '/') }}"
