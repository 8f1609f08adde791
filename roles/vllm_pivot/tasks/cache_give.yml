---
# Caches only save time, so no trouble with them stops a rollout.
- name: Cache give | Bring the compile caches to the controller
  ignore_unreachable: true
  block:
    # Fetching as root would read the whole archive into memory, so it goes through the login account's folder.
    - name: Cache give | Make a folder for the archive
      ansible.builtin.tempfile:
        state: directory
        path: /var/tmp
      become: false
      register: __vllm_pivot_cache_folder

    - name: Cache give | Pack them  # noqa: command-instead-of-module
      ansible.builtin.shell:
        cmd: umask 022 && tar --create --file={{ __vllm_pivot_cache_folder.path | quote }}/cache.tar --ignore-failed-read .cache .triton .nv
        chdir: "{{ __vllm_pivot_release.home }}"
      changed_when: false

    - name: Cache give | Fetch the archive
      ansible.builtin.fetch:
        src: "{{ __vllm_pivot_cache_folder.path }}/cache.tar"
        dest: "{{ __vllm_pivot_cache.file }}"
        flat: true
      become: false

    - name: Cache give | Offer it, now that it is whole
      ansible.builtin.set_fact:
        __vllm_pivot_cache: "{{ __vllm_pivot_cache | combine({'is_fetched': true}) }}"
      when: __vllm_pivot_cache.file is file

  rescue:
    - name: Cache give | Go on without
      ansible.builtin.debug:
        msg: The other hosts will compile for themselves.

  always:
    - name: Cache give | Remove the folder
      ansible.builtin.file:
        path: "{{ __vllm_pivot_cache_folder.path }}"
        state: absent
      when: __vllm_pivot_cache_folder.path is defined
