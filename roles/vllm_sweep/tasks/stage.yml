---
- name: Stage | Check and fetch the model
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_model
  vars:
    vllm_model_engine: "{{ vllm_engine_result.engine }}"
    vllm_model_snapshots: "{{ __vllm_pivot_request.snapshots }}"
    __vllm_model_given:
      serve: "{{ __vllm_sweep_view.common }}"
      env: "{{ __vllm_pivot_request.env }}"
      waive: "{{ __vllm_pivot_vars.waive }}"

- name: Stage | Ask the engine about each layout's options
  modelops.vllm.vllm_model_check:
    engine: "{{ vllm_engine_result.engine.path }}"
    model: "{{ item.snapshots[0].path }}"
    serve: "{{ item.serve }}"
    env: "{{ __vllm_pivot_request.env }}"
    waive: "{{ __vllm_pivot_vars.waive }}"
    user: "{{ __vllm_host_vars.user }}"
    cache_dir: "{{ __vllm_host_vars.dir }}/cache/model-check"
  vars:
    ansible_python_interpreter: "{{ vllm_host_python }}"
  loop: "{{ __vllm_sweep_todo }}"
  loop_control:
    label: "{{ item.label }}"
  failed_when: false  # one that it refuses is recorded in its turn
  register: __vllm_sweep_asked
  when: not ansible_check_mode

- name: Stage | Keep what the layouts' releases share
  ansible.builtin.set_fact:
    __vllm_sweep_base: "{{ __vllm_pivot_staged_release }}"

- name: Stage | Copy the prompts
  ansible.builtin.copy:
    src: "{{ __vllm_sweep_method.prompts }}"
    dest: "{{ __vllm_sweep_prompts | dirname }}/"
    mode: "0600"
  diff: false
  when: __vllm_sweep_method.prompts | length > 0

- name: Stage | Install the agent
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_service

- name: Stage | Set up the gateway
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_gateway
