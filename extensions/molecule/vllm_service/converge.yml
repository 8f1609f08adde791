---
- name: Write a release's units without starting them
  hosts: vllm
  become: true
  gather_facts: false
  vars:
    repo: HuggingFaceTB/SmolLM2-135M-Instruct
    weights: "{{ vllm_model_weights_result.results[0] }}"
  roles:
    - role: modelops.vllm.vllm_host
    - role: modelops.vllm.vllm_engine
      vllm_engine_source: 0.35.0
    - role: modelops.vllm.vllm_model
      vllm_model_engine: "{{ vllm_engine_result.engine }}"
      vllm_model_snapshots:
        - {repo: "{{ repo }}", commit: main}
    - role: modelops.vllm.vllm_service
      vllm_service_release:
        name: small
        layout: tp1
        engine: "{{ vllm_engine_result.engine }}"
        snapshots:
          - {repo: "{{ repo }}", commit: "{{ weights.commit }}", path: "{{ weights.path }}"}
        serve: {served-model-name: small, max-model-len: 1024}
        env: {}
        user: "{{ vllm_host_user }}"
        home: "{{ vllm_host_dir }}/home/{{ vllm_engine_result.engine.id }}"
        address: "{{ vllm_service_address }}"
