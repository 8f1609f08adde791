---
description: A second small model, to pivot to, for the lab and for trying a new host. Run on the CPU only.
repo: HuggingFaceTB/SmolLM2-360M-Instruct
serve:
  max-model-len: 2048
