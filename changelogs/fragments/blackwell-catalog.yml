---
minor_changes:
  - >-
    The catalog has profiles for MiniMax-M2.7, MiniMax-M3 in NVFP4, Kimi-K2.6, K2.7-Code and K3, GLM-5.1, 5.2, 5.3 and 5.3-Flash, DeepSeek-V3.2,
    V4-Flash and V4-Pro, three Qwen models and gpt-oss. This project has served none of them.
  - >-
    vllm_model_check - a model in Mistral's own format needs no ``config.json``. The engine is asked with the profile's ``config-format`` and
    ``tokenizer-mode``, and a parser's plugin file that cannot be found fails the check ``parsers``.
breaking_changes:
  - >-
    The profile ``minimax-m2.5`` sets ``cudagraph_mode`` to ``PIECEWISE``, as its recipe does, so the next pivot to it is a switch. To keep the
    release as it is, set ``compilation-config`` to ``null`` in ``vllm_pivot_serve``.
  - >-
    A recipe is read without ``allowed-local-media-path``, ``VLLM_USE_RUST_FRONTEND`` and ``VLLM_USE_FASTOKENS``, and more recipes are read
    without ``trust-remote-code``. The next pivot to such a recipe is a switch. To keep one, set it in ``vllm_pivot_serve`` or ``vllm_pivot_env``.
bugfixes:
  - >-
    On vLLM 0.36, an option such as ``enable-prefix-caching: false`` was dropped, and ``no-enable-prefix-caching`` was refused. Both now reach
    the engine.
  - >-
    ``enable-expert-parallel`` without a parallel size no longer means one card. The fit chooses among the layouts with expert parallel.
  - >-
    recipe_to_profile - a recipe that needs vLLM-Omni, another vendor's cards or a file that does not come with vLLM's wheel is refused, and
    the refusal names what is missing. Sizes that differ by card are followed, and so are a feature's limits to some variants or cards.
