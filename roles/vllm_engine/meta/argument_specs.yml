---
# What is not text has the type raw, since Ansible would refuse an empty value. plugin_utils/_variables.py checks the types.
argument_specs:
  main:
    short_description: Install a vLLM build
    description: Installs one build into a folder of its own, and registers it as C(vllm_engine_result).
    examples: |
      - name: Install a build ahead of a pivot
        hosts: vllm
        become: true
        gather_facts: false
        roles:
          - role: modelops.vllm.vllm_host
          - role: modelops.vllm.vllm_engine
            vllm_engine_source: 0.35.0
        tasks:
          - name: Say where it is
            ansible.builtin.debug:
              var: vllm_engine_result.engine.path
    options:
      vllm_engine_source:
        description: V(nightly), a version, a commit, a wheel's URL or path, an environment's path, or an image. In a pivot, C(engine) sets it.
        type: str
        default: nightly
      vllm_engine_variant:
        description: A variant on vLLM's index, such as V(cu129). Empty means the one that suits the driver.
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
      vllm_engine_package_index:
        description: An index to use in place of PyPI and of torch's own. A login for it goes in root's C(.netrc).
        type: str
        default: ""
      vllm_engine_wheelhouse:
        description: A folder of wheels on the host. Without a package index, packages come from there alone.
        type: str
        default: ""
      vllm_engine_registry_logins:
        description: For private registries of images, a list of mappings with C(registry), C(username) and C(password).
        type: raw
        default: []
      vllm_engine_pins:
        description: Requirements to add, which override vLLM's own and a profile's for the same package.
        type: raw
        default: []
      vllm_engine_driver:
        description: The driver version to choose and check builds for, as with NVIDIA's forward compatibility. Empty means the host's.
        type: str
        default: ""
      vllm_engine_kernels:
        description: Whether an install fetches prebuilt kernels. V(auto) does on a host with GPUs, and only warns of a failure. B200 and B300 need them.
        type: str
        choices: [auto, required, never, ""]
        default: auto
      vllm_engine_on_edit:
        description: What to do about an engine whose files were changed. V(repair) installs a clean copy beside it.
        type: str
        choices: [fail, warn, repair, ""]
        default: fail
      vllm_engine_leader:
        description: The host of the play that resolves the packages for this one. A pivot sets it.
        type: str
        default: ""
