---
argument_specs:
  main:
    short_description: Install a vLLM build
    description: Installs one build into an environment of its own, and registers it as C(vllm_engine_result).
    options:
      vllm_engine_source:
        description: V(nightly), a version, a commit, a wheel's URL or path, or an environment's path. In a pivot, C(engine) sets it.
        type: str
        default: nightly
      vllm_engine_variant:
        description: A variant on vLLM's index, such as V(cu129). Empty means vLLM's default CUDA.
        type: str
        default: ""
      vllm_engine_index:
        description: vLLM's wheel index, or a mirror with the same layout.
        type: str
        default: https://wheels.vllm.ai
      vllm_engine_python:
        description: The engine's interpreter, as a path or a version for uv to fetch. Empty means the distribution's, or 3.12 on Ubuntu 22.04.
        type: str
        default: ""
      vllm_engine_cache_dir:
        description: Where uv keeps downloads.
        type: path
