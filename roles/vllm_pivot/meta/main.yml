---
galaxy_info:
  author: modelops.vllm maintainers
  description: Move hosts to another model, layout or engine
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
    - name: Ubuntu
      versions: [jammy, noble]
    - name: EL
      versions: ["9"]
