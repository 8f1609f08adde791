---
- name: Cache take | Unpack them in the engine's home
  ignore_unreachable: true
  vars:
    __vllm_pivot_archive: "{{ __vllm_pivot_release.home }}.tar"
  block:
    - name: Cache take | Copy the archive
      ansible.builtin.copy:
        src: "{{ __vllm_pivot_cache_files[0] }}"
        dest: "{{ __vllm_pivot_archive }}"
        owner: "{{ __vllm_pivot_release.user }}"
        mode: "0400"
      diff: false

    # Not as root, which the archive or the home could mislead with a link.
    - name: Cache take | Unpack it as the service account
      ansible.builtin.command:
        argv: [runuser, -u, "{{ __vllm_pivot_release.user }}", --, tar, --extract, --skip-old-files, "--file={{ __vllm_pivot_archive }}"]
        chdir: "{{ __vllm_pivot_release.home }}"
      changed_when: true

  rescue:
    - name: Cache take | Go on without
      ansible.builtin.debug:
        msg: This host will compile for itself.

  always:
    - name: Cache take | Remove the archive
      ansible.builtin.file:
        path: "{{ __vllm_pivot_archive }}"
        state: absent
