---
- name: Refuse an empty inventory
  ansible.builtin.fail:
    msg: The inventory has no hosts. Give one with -i.
  when: groups.all | length == 0

- name: Read the host's record
  modelops.vllm.vllm_host_info:
  register: __vllm_monitoring_survey

# Not from the inventory, which lacks what a pivot was given on its command line.
- name: Read where its gateway listens
  ansible.builtin.slurp:
    src: /etc/modelops-vllm/gateway/haproxy.cfg
  register: __vllm_monitoring_gateway
  when: __vllm_monitoring_survey.services.values() | selectattr('urls') | length > 0

- name: Keep the findings
  ansible.builtin.set_fact:
    __vllm_monitoring_found:
      services: "{{ dict(__vllm_monitoring_survey.services | zip(__vllm_monitoring_current)) }}"
      gateway: "{{ __vllm_monitoring_gateway.content | default('') | b64decode }}"
      ssh_address: "{{ ansible_host | default(inventory_hostname) }}"
      address: "{{ __vllm_monitoring_vars.address }}"

- name: Write the files
  ansible.builtin.include_tasks: write.yml
  loop: ["{{ __vllm_monitoring_vars }}"]  # a loop's variable stays the same when a task is delegated
  loop_control:
    loop_var: __vllm_monitoring_place
    label: "{{ __vllm_monitoring_place.host }}"
