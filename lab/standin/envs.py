"""The CUDA of vLLM's default wheel. The model check reads it only beside a torch that has CUDA."""

VLLM_MAIN_CUDA_VERSION = "13.2"
