---
- name: Give the hosts eight make-believe cards
  hosts: vllm
  become: true
  gather_facts: false
  tasks:
    - name: Install the stand-in for nvidia-smi
      ansible.builtin.copy:
        src: ../../../lab/nvidia_smi.py
        dest: /usr/local/bin/nvidia-smi
        mode: "0755"
