---
# What is not text has the type raw, since Ansible would refuse an empty value. plugin_utils/_variables.py checks the types.
argument_specs:
  main:
    short_description: Prepare a host for vLLM
    description:
      - Installs the packages, the service account and the tools environment that the other roles use.
      - It goes first in their play, under C(roles) or imported.
    examples: |
      - name: Prepare hosts whose engine compiles no kernels
        hosts: vllm
        become: true
        gather_facts: false
        roles:
          - role: modelops.vllm.vllm_host
            vllm_host_compilers: false
    options: &options
      vllm_host_user:
        description: The account that serves. One that exists is used as it is, and otherwise a system account is created.
        type: str
        default: vllm
      vllm_host_dir:
        description: Holds the tools environment, the engines and their compile caches.
        type: path
        default: /opt/modelops-vllm
      vllm_host_environment:
        description: Variables for downloads and installs, such as a proxy. They show in process lists, so a login, a key or a token is refused.
        type: raw
        default: {}
      vllm_host_require_gpus:
        description: Refuse a host on which nvidia-smi shows no card.
        type: raw
        default: true
      vllm_host_compilers:
        description: Install gcc and Python's headers, with which Triton and FlashInfer build kernels at run time.
        type: raw
        default: true
  survey:
    short_description: Only look at the host
    description: Sets C(vllm_host_state) to what M(modelops.vllm.vllm_host_info) returns, and refuses a system that is not supported.
    options: *options
