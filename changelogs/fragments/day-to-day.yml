---
major_changes:
  - >-
    The playbooks ``drain``, ``resume``, ``restart``, ``logs`` and ``history`` are new, and each has an AWX template.
    A host that 0.4.0 set up needs one pivot to the release that it serves before it can be drained.
  - >-
    The callback ``modelops.vllm.rollout`` shows a run's plan, phases and table and little else, and is the default from a checkout.
    For the earlier output, add ``-v`` or set ``ANSIBLE_STDOUT_CALLBACK=default``.
minor_changes:
  - The table and status give the engine's version and commit, the model's commit, the cards, and since when a release has served.
  - A failed run ends with its cause and the next command to type.
  - An engine's install shows its rate, and a start shows the time left if the host has started that model before.
  - "``vllm_pivot_reason`` is kept in the history of each host that a run changes."
  - monitoring also writes a Grafana dashboard, on which pivots are marked. Hosts report their last switch, and whether they are drained.
