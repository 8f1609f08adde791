---
- name: Give the host its cards
  ansible.builtin.import_playbook: ../rollout/prepare.yml

- name: Serve a model the way it is done by hand
  hosts: vllm
  become: true
  gather_facts: false
  tasks:
    - name: Copy the stand-in engine
      ansible.builtin.copy:
        src: ../../../lab/standin
        dest: /srv/by-hand/
        mode: "0644"
        directory_mode: "0755"

    - name: Write its unit
      ansible.builtin.copy:
        content: |
          [Service]
          WorkingDirectory=/srv/by-hand
          Environment=CUDA_VISIBLE_DEVICES=0,1,2,3,4,5,6,7 HOME=/srv/by-hand
          ExecStart=python3 -c "from standin.cli import main; main()" --host {{ ansible_host }} --port {{ vllm_gateway_port }} \
            --served-model-name by-hand
          Restart=on-failure
          [Install]
          WantedBy=multi-user.target
        dest: /etc/systemd/system/vllm.service
        mode: "0644"

    - name: Start it
      ansible.builtin.systemd_service:
        name: vllm.service
        state: started
        enabled: true
