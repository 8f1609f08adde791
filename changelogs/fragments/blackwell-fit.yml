---
minor_changes:
  - >-
    vllm_fit - sizes hybrid and recurrent families (Kimi Linear and K3, GLM-5.3-Flash, Nemotron-H, Ling, Granite 4, Falcon-H1, LFM2),
    DeepSeek-V4, Gemma 4, Llama 4, MiMo-V2, Step and Inkling, with the padding and the states that prefix caching adds.
  - >-
    vllm_fit - the check ``sequences`` fails before the download if a model with recurrent layers has fewer cache blocks than
    ``max-num-seqs``, and names a lower value.
  - >-
    vllm_fit - ``known_bad`` fails vLLM 0.19 to 0.25 with quantized experts on B200 and B300, where FlashInfer must write into the
    read-only engine.
bugfixes:
  - >-
    vllm_fit - no longer counts all-reduce buffers for a plain pipeline, scales CUDA graphs with the number of batch sizes, and counts
    the larger sampler of engines before 0.17.
  - >-
    vllm_fit - counts the second batch that sliding windows keep from vLLM 0.26 on, and the layers that DSpark loads.
  - >-
    vllm_fit - a config with a dimension that is zero, negative, huge or no number is refused with the key's name.
  - vllm_fit - no longer speaks of NVLink when it chooses the layout for a single card.
