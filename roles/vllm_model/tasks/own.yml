---
- name: Own | Copy the profile's files, byte for byte
  ansible.builtin.copy:
    src: "{{ __vllm_model_vars.files_from }}/{{ item }}"
    dest: "{{ (__vllm_model_vars.files.folder ~ '/' ~ item) | dirname }}/"
    decrypt: false
    mode: "0644"
    directory_mode: "0755"
  loop: "{{ __vllm_model_vars.files.digests | list if __vllm_model_vars.files_from | default('') else [] }}"
  diff: false
  register: __vllm_model_files

- name: Own | Prove the folders
  modelops.vllm.vllm_folder:
    path: "{{ item.path | default(item.repo) }}"
    digest: "{{ item.commit if item.path is defined else '' }}"
    adapter: "{{ item.name | default('') | length > 0 }}"
    serve: "{{ __vllm_model_vars.serve }}"
    user: "{{ __vllm_model_host.user }}"
    waive: "{{ __vllm_model_vars.waive }}"
  loop: "{{ __vllm_model_folders }}"
  loop_control:
    label: "{{ item.repo }}"
  register: vllm_model_folders_result
