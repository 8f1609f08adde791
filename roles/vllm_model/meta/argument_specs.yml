---
# What is not text has the type raw, since Ansible would refuse an empty value. plugin_utils/_variables.py checks the types.
argument_specs:
  main:
    short_description: Check a model against an engine, then fetch it
    description:
      - Fetches the small files, asks the engine, and only then fetches the weights.
      - Registers C(vllm_model_check_result) and C(vllm_model_weights_result).
    examples: |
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
    options:
      vllm_model_snapshots:
        description: The model, then any draft model, each with a C(repo) and a C(commit) or branch. The model's C(repo) can also be a folder.
        type: list
        elements: dict
        required: true
      vllm_model_engine:
        description: The engine, as M(modelops.vllm.vllm_engine) returns it.
        type: dict
        required: true
      vllm_model_serve:
        description: The options to check. They also decide which files and tensors of the model must be there.
        type: raw
        default: {}
      vllm_model_env:
        description: The server's variables, to check as well.
        type: raw
        default: {}
      vllm_model_waive:
        description: Checks of the model, by name, whose failure is only a warning.
        type: raw
        default: []
      vllm_model_cache_dir:
        description: Where weights go, in the Hub's cache layout. Choose a large disk that the service account can read.
        type: path
      vllm_model_token:
        description: A Hugging Face token. The default is E(HF_TOKEN) on the controller. It is never sent over plain http to another host.
        type: str
        no_log: true
      vllm_model_endpoint:
        description: A mirror of the Hub.
        type: str
        default: ""
      vllm_model_verify:
        description: V(auto) hashes a file once. V(full) hashes them all again.
        type: str
        choices: [auto, full, ""]
        default: auto
      vllm_model_spare_bytes:
        description: How much of the disk must still be free after a download.
        type: raw
        default: 268435456
      vllm_model_stall_timeout:
        description: The seconds without a new byte after which a download is restarted.
        type: raw
        default: 300
      vllm_model_retries:
        description: How often a download is tried again without getting further.
        type: raw
        default: 5
