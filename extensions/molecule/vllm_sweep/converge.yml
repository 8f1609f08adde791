---
- name: Stage a sweep while the hosts still serve
  hosts: vllm
  become: true
  gather_facts: false
  vars: &sweep
    vllm_sweep_space: {model: smollm2-135m, layouts: tp1, speculative: [false, true], lengths: 64/32, concurrency: 1-2, rounds: 1}
    vllm_sweep_target: 10
  roles:
    - role: modelops.vllm.vllm_sweep

- name: Measure, out of service
  hosts: vllm
  become: true
  gather_facts: false
  strategy: ansible.builtin.host_pinned
  vars: *sweep
  tags: molecule-idempotence-notest  # each run measures anew
  tasks:
    - name: Measure each layout, and put the release back
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_sweep
        tasks_from: measure

- name: Write the results
  hosts: vllm
  become: true
  gather_facts: false
  vars: *sweep
  tags: molecule-idempotence-notest
  tasks:
    - name: Write them, and unlock the hosts
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_sweep
        tasks_from: report
