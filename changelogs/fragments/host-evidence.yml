---
minor_changes:
  - >-
    A pivot, a stage, a rollback, a sweep and a prune first compare a host's record with its gateway and its units. They put right what
    the evidence allows, and otherwise refuse the host and leave it serving. Each host keeps a copy of its record in ``/etc/modelops-vllm``.
  - The profiles ``smollm2-135m`` and ``smollm2-360m`` name a commit. A host that serves another commit of them moves at its next pivot.
  - A Hub that cannot list the files of a commit is refused before anything is installed.
breaking_changes:
  - >-
    A run without ``vllm_gateway_api_key`` is refused on a host whose gateway has a key, and one without ``vllm_gateway_tls_certificate``
    where it has TLS. To take them away, set ``vllm_gateway_allow_open=true`` or ``vllm_gateway_allow_plain=true`` for that run.
  - >-
    An empty extra variable or survey answer no longer hides the inventory's variable of the same name.
    To override the inventory, give a value, such as ``[]`` for a list, or take the variable out of the inventory.
  - >-
    A null in ``vllm_pivot_smoke``, ``vllm_pivot_bench`` or a card's ``smoke`` and ``bench`` no longer removes the profile's setting.
    Give the value that you want, or take the setting out of the profile.
  - >-
    In an inventory without the group ``vllm``, the playbooks refuse a group whose name looks like a misspelling of it and that lacks some hosts.
    ``remove`` refuses any such inventory that has groups, unless it is given ``--limit``. Put the hosts in a group ``vllm``.
  - >-
    A release whose engine's packages have changed does not start again until a pivot has gated the new build.
    Run a pivot after each change to an environment of your own.
security_fixes:
  - >-
    With a record that was missing or out of date, or after a reload of the gateway during a commit, a candidate could get a port that the
    gateway routed to, and clients then heard from it before its gates had passed.
  - >-
    A build that was installed over the serving one reached clients at the next restart, without any gate.
    Run a pivot once on each host to add the check that prevents this. It restarts nothing.
  - >-
    An empty ``vllm_gateway_api_key`` opened a gateway that had a key, and a null one became the key ``None``.
    If yours was ever null, set a real key.
bugfixes:
  - Every role variable can be empty or null, which means unset. An empty ``vllm_pivot_batches`` switched all hosts at once, and so did a batch of 0.
  - A take-back stored gates of the release that it abandoned, and a second pivot in one command reported gates of the first.
  - After a stage in the same command, ``verify`` measured the live release with the staged one's settings.
  - A commit that failed after the record's write was reported as ``rolled back``, although the new release served. It is now ``switched``.
  - The role ``vllm_service`` kept its first settings when it was used twice in one command.
