---
major_changes:
  - A profile's ``path``, or ``model=/a/folder``, serves weights from a folder on the hosts. They are proved, and an edit is a new release.
  - A profile's ``adapters`` are pinned, proved and gated, and clients ask for each by its name.
  - A profile's ``files``, such as a chat template, travel with the release and come back with a rollback.
  - "``engine`` takes ``docker://IMAGE`` and ``oci-archive:PATH``. The image runs under the usual unit, without a container daemon."
minor_changes:
  - "``vllm_engine_registry_logins`` gives the logins for private registries."
breaking_changes:
  - >-
    A recipe that names an image gives a profile with that image as its ``engine``, so the next pivot to it pulls the image. To stay on a
    wheel, give ``engine=``.
  - >-
    The smoke gate also checks adapters that ``lora-modules`` under ``serve`` names, and fails one that changes nothing. Take such an
    adapter out.
