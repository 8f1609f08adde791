---
- name: Stage | Check and fetch the model
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_model
  vars:
    vllm_model_engine: "{{ vllm_engine_result.engine }}"
    vllm_model_snapshots: "{{ __vllm_sweep_view.request.snapshots }}"
    __vllm_model_given:
      serve: "{{ __vllm_sweep_view.common }}"
      env: "{{ __vllm_sweep_view.request.env }}"
      adapters: "{{ __vllm_sweep_view.request.adapters }}"
      files: "{{ __vllm_sweep_view.request.files }}"
      files_from: "{{ __vllm_sweep_view.request.files_from }}"
      waive: "{{ lookup('modelops.vllm._variables', 'vllm_pivot_waive') }}"

- name: Stage | Ask the engine about each layout's options
  modelops.vllm.vllm_model_check:
    engine: "{{ vllm_engine_result.engine.path }}"
    model: "{{ item.snapshots[0].path }}"
    base: "{{ item.snapshots[0].repo }}"
    adapters: "{{ item.spec.adapters | items2dict(key_name='name', value_name='path') }}"
    files: "{{ item.spec.files.folder | default(omit) }}"
    serve: "{{ item.serve }}"
    env: "{{ __vllm_sweep_view.request.env }}"
    waive: "{{ lookup('modelops.vllm._variables', 'vllm_pivot_waive') }}"
    user: "{{ __vllm_sweep_host_vars.user }}"
    cache_dir: "{{ __vllm_sweep_host_vars.dir }}/cache/model-check"
  vars:
    ansible_python_interpreter: "{{ vllm_host_python }}"
  loop: "{{ __vllm_sweep_todo }}"
  loop_control:
    label: "{{ item.label }}"
  failed_when: false  # one that it refuses is recorded in its turn
  register: __vllm_sweep_asked
  when: not ansible_check_mode

- name: Stage | See that the weights hold what each layout would load
  modelops.vllm.hf_snapshot:
    repo_id: "{{ item.snapshots[0].repo }}"
    revision: "{{ item.snapshots[0].commit }}"
    cache_dir: "{{ __vllm_sweep_view.request.cache_dir }}"
    serve: "{{ item.serve }}"
  loop: "{{ __vllm_sweep_todo }}"
  loop_control:
    label: "{{ item.label }}"
  check_mode: true
  changed_when: false
  failed_when: false  # one that they do not is recorded in its turn
  register: __vllm_sweep_weights
  when: not ansible_check_mode and item.speculative != 'none' and item.snapshots[0].repo is not match('/')

- name: Stage | Put the trials together
  modelops.vllm.vllm_sweep:
    step: trials
    engine: "{{ vllm_engine_result.engine }}"
    checked: "{{ __vllm_sweep_asked.results | zip(__vllm_sweep_weights.results) }}"
    bench:
      timeout: "{{ __vllm_sweep_vars.point_timeout }}"
      journal: "{{ __vllm_sweep_view.journal }}"
      prompts_file: "{{ __vllm_sweep_prompts if __vllm_sweep_method.prompts else omit }}"
  register: __vllm_sweep_trials
  when: not ansible_check_mode

- name: Stage | See that the smoke test will be able to run the model's code
  modelops.vllm.vllm_sandbox_check:
    smoke: "{{ __vllm_sweep_view.request.smoke }}"
  vars:
    ansible_python_interpreter: "{{ vllm_host_python }}"
  when: not ansible_check_mode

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
  vars:
    __vllm_service_is_locked: true

- name: Stage | Set up the gateway
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_gateway
  vars:
    __vllm_gateway_is_surveyed: true
