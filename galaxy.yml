---
namespace: modelops
name: vllm
version: 0.5.0
readme: README.md
authors:
  - modelops.vllm maintainers
description: Move a fleet of GPU hosts from one vLLM model, layout or build to another, gated and with rollback.
license:
  - GPL-3.0-or-later
tags: [infrastructure, linux, ai, vllm, llm, gpu]
repository: https://git.example.com/modelops/vllm
dependencies: {}
build_ignore:
  - ".*"
  - "*.tar.gz"
  - Makefile
  - bisect-*.md
  - build
  - changelogs/.plugin-cache.yaml
  - changelogs/fragments
  - extensions
  - gateways.pem
  - inventory/fleet
  - inventory/lab
  - lab
  - playbooks/collections
  - prometheus
  - pyproject.toml
  - requirements-*.txt
  - scripts
  - sweep-results
  - tests
