---
# One machine, which is also the controller. It needs sudo, and no SSH. docs/workstation.md is the guide.
vllm:
  hosts:
    localhost:
      ansible_connection: local
      # The system's own Python, and not the one that runs Ansible, which may lie in your home.
      ansible_python_interpreter: /usr/bin/python3
      # Weights need tens or hundreds of GB for each model.
      vllm_model_cache_dir: /srv/hub
