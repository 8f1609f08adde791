---
release_summary: >-
  A fleet can have one endpoint through which no request fails during a pivot, and a host can serve several models. A release can have
  your own weights, adapters and templates, and an engine from a container image. A rollback can wake the old release, and a gate can
  measure accuracy. Before you upgrade, read the breaking changes, each of which gives its step. Most fleets need TLS and a strong key
  for the gateway, and must list any extra routes or media hosts that their clients use. Then upgrade all controllers of the fleet
  together, pivot each host once to the model that it serves, and run ``monitoring`` and ``awx`` again if you use them.
major_changes:
  - >-
    The playbook ``router`` puts one endpoint for the fleet on the hosts of the group ``vllm_router``. It sends each model's requests to
    the hosts that serve it. A host that 0.4.0 set up needs one pivot first.
  - With ``vllm_service_standby``, the release that is replaced sleeps, and a failed gate or a rollback wakes it.
minor_changes:
  - A conversation stays on one of a host's replicas, which has its beginning in the prefix cache.
  - "``vllm_pivot_max_unavailable`` limits how many of a service's hosts a rollout takes out at once."
  - >-
    A switch runs its gates and its commit on the host, without a task for each. That shortens the outage, and a dropped connection no longer
    fails a gate.
  - A host's replicas are smoke-tested at the same time. For that, ``vllm_smoke`` has the option ``replicas``.
  - On a host with 8 cores or more, the old release imports vLLM again while the new one starts, which shortens a rollback.
breaking_changes:
  - >-
    A batch no longer takes out all the hosts that serve a service, whatever ``vllm_pivot_batches`` says. To switch them all at once, run
    ``drain`` first and ``resume`` afterwards.
