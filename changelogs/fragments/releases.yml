---
major_changes:
  - >-
    The playbook ``export`` writes the release that serves as a profile with its commits, its engine's build and every package's hashes.
    Profiles have the new keys ``name``, ``engine`` and ``lock``.
  - The playbook ``uninstall`` takes away all that the collection created. Weights stay unless ``vllm_pivot_uninstall_weights`` is true.
minor_changes:
  - A pivot needs no ``model`` if ``engine``, ``revision``, ``layout``, ``speculative`` or ``vllm_pivot_extra_serve`` says what is to change.
  - Before a switch and in check mode, a pivot says how the engine, its packages, the commit, the layout and each option will differ.
  - status names a fleet whose hosts of one kind serve different things.
  - >-
    A failed verify, a rollback and a self-revert stay in status until a verify or a switch passes, and are metrics with alert rules.
    To get those, pivot, run ``monitoring``, and add the job ``vllm-hosts`` to Prometheus as ``docs/monitoring.md`` shows.
  - A run that moves a host writes Prometheus's targets again, if ``monitoring`` has written them to the place that the inventory names.
  - "``vllm_pivot_notify_url`` gets each run's outcome as JSON in Slack's format."
  - AWX has templates for ``export`` and ``monitoring``, and a credential type for the webhook. Its surveys need no model.
  - A sweep takes layouts with replicas, and keeps each trial's warnings and automatic fixes.
  - compare draws both runs in one chart, and also lists what only one of them has.
  - plan says whether a model can speculate, and gives up on a Hub that does not answer after 5 s.
  - The inventory ``workstation`` is for one machine without SSH.
  - vllm_engine - an install notes its packages' hashes, and hosts that share a lock refuse any other file. On Python 3.10 it needs ``tomli``.
  - vllm_bench - the options ``replicas`` and ``labels``.
breaking_changes:
  - >-
    A ``layout`` or ``speculative`` that was given for a model is kept when a later pivot to that model leaves it unset. Give
    ``layout=auto`` or ``speculative=auto`` to go back to the profile's. On a host that 0.4.0 pivoted, whatever differs from the
    profile counts as given.
  - >-
    A host that has never served gets the engine of the fleet, and not ``vllm_pivot_default_engine``. A host gets the fleet's commit of a
    repository that it has never served. To find those, a pivot reads hosts outside ``--limit``. Give ``engine=`` or ``revision=`` for others.
  - >-
    Extra variables that plainly mean a setting, such as ``tp`` and ``max_model_len``, and misspelt names of the collection's variables
    are refused. They were ignored. Write them as the message says, or rename a variable that is your own.
  - >-
    A sweep's printed command ships a profile with the production settings, and only to hosts of the winner's kind. It used to ship the
    search space's ``serve`` to every host. Move an option that you want in production from the search space into the model's profile.
