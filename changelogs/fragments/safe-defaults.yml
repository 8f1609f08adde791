---
minor_changes:
  - >-
    vllm_model_check - returns ``media``, the options and variables that limit where a server fetches from.
  - >-
    vllm_bench - the new option ``neighbours`` names servers on the same GPUs, whose clients may explain a lower speed.
  - >-
    vllm_bench - a point that looks a little slower gets up to five runs, so that a busy host raises fewer false alarms.
  - >-
    The playbook ``certificate`` makes a self-signed certificate on each host, and gathers them in ``gateways.pem`` for clients. The example
    inventory uses it.
  - >-
    hf_snapshot - the options ``serve`` and ``draft`` say what the release would load, ``readers`` says who can read what a token fetched,
    and the result ``moved_aside`` says where replaced files went. Check mode with ``cache_dir`` needs no library.
breaking_changes:
  - >-
    The next pivot replaces a release that takes media, through the gates. If its clients send web addresses, first list their hosts under
    ``serve`` as ``allowed-media-domains``. Releases of text models keep their ids.
  - >-
    The profiles ``minimax-m2.5``, ``minimax-m3``, ``glm-5`` and ``glm-5-nvfp4`` no longer set ``trust-remote-code``, and neither do the
    recipes of models that vLLM 0.35.0 loads without it. The next pivot to one of them is a switch. If an older engine needs the option, or
    to keep a text model's release as it is, set it in ``vllm_pivot_serve``.
  - >-
    With a repository's code trusted, ``vllm_model_check`` and ``vllm_bench`` need bubblewrap, which the role ``vllm_host`` installs. The
    load client then gets no Hub token, so give ``tokenizer`` a folder for a gated model.
  - >-
    vllm_smoke - without a sandbox, ``code`` and ``stream`` fail, and a pivot, a rollback and a sweep refuse the host during staging. Let
    bubblewrap create namespaces there, or list the smoke settings' ``checks`` without those two.
  - >-
    vllm_smoke - ``long_context`` runs whenever the server reports a context of at least 32768 tokens, also without ``max-model-len`` and
    for releases that are already recorded. To do without it, list ``checks``.
  - >-
    vllm_bench - with another layout or speculation, other traffic or a shared card, a regression larger than that can explain now fails. To
    accept one, set ``on_regression`` to ``warn`` under ``bench``.
  - >-
    vllm_bench - a point that is compared with the baseline may run beyond ``budget``. Set ``on_regression`` to ``ignore`` where the budget
    must never be passed.
  - >-
    The gateway passes on only the routes for inference that its page lists, ``/health`` and ``/metrics``. A host gets this at its next
    pivot, which restarts no model. If your clients call other routes, such as ``/version``, list them in ``vllm_gateway_extra_routes``
    first.
  - >-
    A gateway that has a key and listens beyond loopback needs TLS. Set ``vllm_gateway_tls_certificate`` and run the playbook
    ``certificate``, or keep plain HTTP with ``vllm_gateway_allow_plain: true`` in the inventory.
  - >-
    Beyond loopback, a ``vllm_gateway_api_key`` that could be guessed is refused. Make one with ``openssl rand -hex 32``, and give it to
    your clients.
  - >-
    ``vllm_gateway_allow_open`` and ``vllm_gateway_allow_plain`` take a key or TLS away from a gateway that has it only when they are given
    with ``-e``.
  - >-
    A host that has a unit or a mask of its own under one of the collection's names, such as ``vllm-gateway.service``, is refused. Rename or
    unmask it. An account with root's user or group id is refused too. Set ``vllm_host_user`` to a free name.
  - >-
    A sweep that would leave no host serving is refused, even in a fleet of one host. To allow it, give ``--limit``, or the limit of the AWX
    job, the hosts' names or a group of your own. ``all``, ``vllm`` and wildcards do not count.
  - >-
    ``prune`` connects to the hosts outside ``--limit``, to read what they need. While one of them is out of reach, it leaves shared storage
    alone. Take retired hosts out of the inventory, and put the hosts that serve models in a group ``vllm``.
  - >-
    The Hub token is no longer sent to a plain-http endpoint on another host, or to loopback through a proxy. Public models still come from
    such a mirror. For gated ones, give the mirror https, or list its loopback address in ``no_proxy``.
  - >-
    Weights that were fetched with a token can be read only by root, the cache's owner and the service account. The next run with a token
    shuts those that 0.4.0 fetched. Name any other account that needs them in the ``readers`` of ``hf_snapshot``. Before you upgrade hosts
    that share storage without POSIX ACLs, give their service accounts a group with the same id. On a host that mounts it read-only, give
    the account the id that it has on a host that writes.
  - >-
    A file in a snapshot's folder that is not the commit's, and that vLLM would load, fails the weights gate. Move it out, and name a chat
    template of your own with the option ``chat-template``.
  - >-
    A login, a key or a token is refused in ``vllm_host_environment``, in a profile's ``env`` and ``serve``, and in a module's addresses,
    and a rollback refuses a release that holds one. Move it to the hosts, as ``docs/security.md`` shows.
  - >-
    ``kv-events-config``, ``ec-events-config`` and a KV connector that only offloads no longer take the engine's other ports off loopback.
    If other hosts must reach those, set ``VLLM_HOST_IP`` under ``env``.
security_fixes:
  - >-
    A model that takes images, audio or video no longer fetches the addresses that clients name. It takes ``data:`` URLs, fetches only from
    the hosts in ``allowed-media-domains``, and follows no redirect.
  - >-
    A repository's own code now runs in a sandbox in the model check and in the load client. It gets no token, and cannot choose a unit's
    command line.
  - >-
    With ``trust-remote-code``, a pivot and its ``--check`` name the code files that are new, changed or removed, before any of them runs.
  - >-
    Whoever had the key could call every route of the engine, ``/scale_elastic_ep`` among them, and ``OPTIONS`` reached any path without the
    key.
  - >-
    The example inventory sent the key and the prompts over the network in clear text. If you copied it, turn on TLS and change the key.
  - >-
    The Hub token no longer follows Xet's addresses or a redirect to a plain-http host.
  - >-
    Partial downloads made with a token, and the configs that the fit and the model check remember, are no longer readable by every account.
  - >-
    An engine's port beyond loopback only gave a warning, and only where ``ss`` was installed. It now fails the start gate, ``verify`` and
    ``status``. Run a pivot on hosts that version 0.3.0 or earlier set up, which replaces such units through the gates.
  - >-
    A password in ``vllm_host_environment`` showed in process lists and under ``-vvv``, and one in a profile also in the unit and the
    record. Modules echoed one in an address. If you used one there, change it.
bugfixes:
  - >-
    vllm_bench - a point that the last release finished, and that the new one cannot finish, is a regression.
  - >-
    vllm_bench - only the baseline's unsteadiness widens the allowance for noise, and no longer the candidate's.
  - >-
    vllm_bench - after a change of the lengths or the concurrency, the baseline's nearest point is measured too and compared.
  - >-
    verify - a release that has no points is compared with the last release of its model that has some.
  - >-
    vllm_smoke - ``load`` fails one answer to all questions, a list of capitals, an answer to another question, and more than two missing
    facts. ``reasoning`` fails a wrong sum. ``tools`` and ``long_context`` no longer find their number inside a longer one.
  - >-
    An existing account named ``vllm`` or ``vllm-gateway`` had its home and shell changed. It is now used as it is, and a release that stops
    leaves its shared memory alone. If an earlier version changed yours, put them back with ``usermod``.
  - >-
    Hand-written units under the collection's names were overwritten, and ``remove`` deleted them. Installing HAProxy disabled a
    hand-written ``haproxy.service``.
  - >-
    A folder ``tools`` that was already in ``vllm_host_dir`` was written into. It is now refused.
  - >-
    The playbook ``monitoring`` keeps alert rules that were edited, targets that were added by hand, and the modes of both files.
  - >-
    ``prune`` asks every host of the inventory what it needs, also outside ``--limit``, and keeps those weights and engines on shared
    storage. If a host cannot say, it removes only what is surely local, and says why. What no host needs now goes in one run.
  - >-
    ``prune`` keeps the last different model with its engine, and the last other commit and engine of the current one, however many small
    changes have come since. A host's record keeps those releases beyond its last 20.
  - >-
    ``prune`` keeps weights and engines that a hand-written vLLM unit or a running vLLM command names, and a snapshot's file that was
    edited.
  - >-
    ``status`` no longer lists earlier releases whose weights or engine are gone, and ``rollback`` refuses one before any host switches.
  - >-
    Two sweeps that end at the same moment no longer write their results into one folder.
  - >-
    hf_snapshot - a tensor that the index names and no shard holds fails the gate, unless the config ties it or the release does not load
    it.
  - >-
    hf_snapshot - a file that the operator edited is moved aside before it is replaced, and the run says where.
  - >-
    A private repository that was renamed is followed to its new name.
