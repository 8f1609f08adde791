---
# Caches only save time, so no trouble with them stops a rollout.
- name: Fetch caches | Bring the compile caches to the controller
  ignore_unreachable: true
  block:
    # Fetching as root would read the whole archive into memory, so it goes through the login account's folder.
    - name: Fetch caches | Make a folder for the archive
      ansible.builtin.tempfile:
        state: directory
        path: /var/tmp
      become: false
      register: __vllm_service_cache_folder

    - name: Fetch caches | Pack them  # noqa: command-instead-of-module
      ansible.builtin.shell:
        cmd: umask 022 && tar --create --file={{ __vllm_service_cache_folder.path | quote }}/cache.tar --ignore-failed-read .cache .triton .nv
        chdir: "{{ __vllm_service_cache.home }}"
      changed_when: false

    - name: Fetch caches | Fetch the archive
      ansible.builtin.fetch:
        src: "{{ __vllm_service_cache_folder.path }}/cache.tar"
        dest: "{{ __vllm_service_cache.file }}"
        flat: true
      become: false
      register: vllm_service_cache_result

  rescue:
    - name: Fetch caches | Go on without
      ansible.builtin.debug:
        msg: The other hosts will compile for themselves.

  always:
    - name: Fetch caches | Remove the folder
      ansible.builtin.file:
        path: "{{ __vllm_service_cache_folder.path }}"
        state: absent
      when: __vllm_service_cache_folder.path is defined
