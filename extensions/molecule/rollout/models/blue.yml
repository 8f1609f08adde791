---
repo: HuggingFaceTB/SmolLM2-135M-Instruct
layout: tp4
