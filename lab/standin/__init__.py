"""A scripted stand-in for vLLM, packed as the `vllm` wheel of the fault tests. It runs no model."""

__version__ = "0.0.1+standin"
