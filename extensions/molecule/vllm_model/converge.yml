---
- name: Check a model against an engine, and fetch it
  hosts: vllm
  become: true
  gather_facts: false
  roles:
    - role: modelops.vllm.vllm_host
    - role: modelops.vllm.vllm_engine
      vllm_engine_source: 0.35.0
    - role: modelops.vllm.vllm_model
      vllm_model_engine: "{{ vllm_engine_result.engine }}"
      vllm_model_snapshots:
        - {repo: HuggingFaceTB/SmolLM2-135M-Instruct, commit: main}
      vllm_model_serve: {max-model-len: 2048}
