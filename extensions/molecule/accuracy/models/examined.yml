---
repo: HuggingFaceTB/SmolLM2-135M-Instruct
revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
serve: {max-model-len: 512}
# Damaged weights agree with themselves, so this leaves the verdict to the quality gate.
smoke: {checks: [decode]}
quality: {dataset: capitals.csv, max_tokens: 12}
