---
- name: Unpack caches | Put another host's compile caches in the engine's home
  ignore_unreachable: true
  vars:
    __vllm_service_archive: "{{ __vllm_service_cache.home }}.tar"
  block:
    - name: Unpack caches | Copy the archive
      ansible.builtin.copy:
        src: "{{ __vllm_service_cache.file }}"
        dest: "{{ __vllm_service_archive }}"
        owner: "{{ __vllm_service_cache.user }}"
        mode: "0400"
      diff: false

    # Not as root, which the archive or the home could mislead with a link.
    - name: Unpack caches | Unpack it as the service account
      ansible.builtin.command:
        argv: [runuser, -u, "{{ __vllm_service_cache.user }}", --, tar, --extract, --skip-old-files, "--file={{ __vllm_service_archive }}"]
        chdir: "{{ __vllm_service_cache.home }}"
      changed_when: true

  rescue:
    - name: Unpack caches | Go on without
      ansible.builtin.debug:
        msg: This host will compile for itself.

  always:
    - name: Unpack caches | Remove the archive
      ansible.builtin.file:
        path: "{{ __vllm_service_archive }}"
        state: absent
