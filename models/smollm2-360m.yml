---
description: A second small model, to pivot to, for the lab and for trying a new host. Run on the CPU only.
repo: HuggingFaceTB/SmolLM2-360M-Instruct
revision: a10cc1512eabd3dde888204e902eca88bddb4951
serve:
  max-model-len: 2048
