---
# The image holds no copy of the collection, which runs from the project, and nothing of vLLM, which runs on the hosts.
version: 3
images:
  base_image:
    # A short name, which your container tool completes. --build-arg EE_BASE_IMAGE=... takes any RHEL 9 relative.
    name: almalinux:9
dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.19,<2.20
  ansible_runner:
    package_pip: ansible-runner>=2.4,<3
  system:
    - openssh-clients
    - sshpass
