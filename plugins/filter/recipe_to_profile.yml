---
DOCUMENTATION:
  name: recipe_to_profile
  short_description: Convert a vLLM recipe to a profile
  version_added: 0.1.0
  description:
    - Takes the single-node tensor-parallel strategy, and the features that the recipe has on by default. Its
      speculation, if that is opt-in, becomes the profile's C(speculative).
    - What differs by card goes under C(hardware). The recipe's shell commands and container images are left out.
    - Options and variables that are unsafe on a host, or that need a package which vLLM does not install, are left out
      too. The profile's C(description) names them.
    - A recipe is refused if it needs vLLM-Omni, another vendor's cards, or a file that does not come with vLLM's wheel.
  positional: variant
  options:
    _input:
      description: A model's file of U(https://github.com/vllm-project/recipes), parsed.
      type: dict
      required: true
    variant:
      description: One of the recipe's variants.
      type: str
      default: default

EXAMPLES: |
  - name: Convert a variant of a recipe
    ansible.builtin.debug:
      msg: "{{ [profile.repo, profile.serve] }}"
    vars:
      profile: "{{ recipe | modelops.vllm.recipe_to_profile('fp8') }}"
      recipe:
        model: {model_id: example/model, base_args: [--trust-remote-code]}
        variants:
          fp8: {model_id: example/model-FP8, extra_args: [--kv-cache-dtype, fp8]}
    # => ["example/model-FP8", {"trust-remote-code": true, "kv-cache-dtype": "fp8"}]

  - name: Write a profile, to keep and edit
    ansible.builtin.copy:
      content: "{{ lookup('ansible.builtin.file', 'GLM-5.yaml') | from_yaml | modelops.vllm.recipe_to_profile('fp8') | to_nice_yaml }}"
      dest: glm-5.yml
      mode: "0644"

RETURN:
  _value:
    description: The profile.
    type: dict
