---
- name: Provide | Lock and prepare the host
  ansible.builtin.import_tasks: prepare_host.yml

- name: Provide | Install the engine
  ansible.builtin.import_tasks: engine.yml
