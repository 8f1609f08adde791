---
ancestor: null
releases:
  0.1.0:
    changes:
      major_changes:
        - Profiles for MiniMax-M2.5, MiniMax-M3, Kimi-K2.5, GLM-5 and SmolLM2.
        - The filters ``diagnose``, ``matched_pairs``, ``pareto`` and ``recipe_to_profile``.
        - The modules ``gpu_facts``, ``vllm_fit``, ``vllm_host_check``, ``vllm_engine``,
          ``vllm_model_check``, ``hf_snapshot``, ``vllm_smoke`` and ``vllm_bench``.
        - The playbooks ``plan``, ``pivot``, ``stage``, ``rollback``, ``status``,
          ``verify``, ``sweep``, ``compare``, ``prune`` and ``remove``.
      release_summary: The first release.
    release_date: '2026-12-25'
  0.2.0:
    changes:
      bugfixes:
        - diagnose - running out of memory while the KV cache is allocated is named
          as such, with its own remedy.
        - vllm_bench - an engine whose ``vllm-rs`` has no bench command, such as 0.26.0,
          no longer fails the gate.
        - vllm_service - used outside a pivot, the role no longer leaves the host
          locked against the next run.
      major_changes:
        - A pivot can take over a host that runs a hand-written vLLM unit, with ``vllm_service_take_over``.
        - AWX job templates with surveys, and a workflow with approvals. ``playbooks/awx.yml``
          applies them.
        - One replica can span a group of hosts, with ``vllm_service_group``.
        - The ``monitoring`` playbook writes scrape targets and alert rules for Prometheus.
      minor_changes:
        - A release starts beside the current one on the same cards, if their shares
          of memory leave room for both.
        - An empty ``vllm_pivot_prune_keep`` means 1.
        - The installed collection holds an ``ansible.cfg`` to start from.
        - The pages of the roles in ``ansible-doc`` have examples.
        - The report of ``verify`` holds the bench's points, and AWX gets the table
          as the artifact ``vllm_pivot_table``.
        - The variable ``vllm_pivot_max_hosts`` switches only so many hosts, and leaves
          the others staged.
        - With ``vllm_service_head_start_timeout``, a switch in place imports vLLM
          before the outage begins.
      release_summary: AWX, replicas across hosts, taking over existing servers, and
        monitoring.
    objects:
      role:
        - description: Tell Prometheus about the fleet.
          name: vllm_monitoring
          namespace: null
    release_date: '2026-12-25'
  0.3.0:
    changes:
      bugfixes:
        - A killed server no longer leaves its segments in ``/dev/shm``.
        - A release that is stopped during its start no longer holds up the rollback
          for 60 s.
        - A release's second start no longer compiles Triton's kernels again.
        - vllm_fit - CUDA graphs are not deducted for dense models on vLLM 0.25 to
          0.28, and ngram counts for the older model runner before 0.32, as in those
          engines.
        - vllm_smoke - the checks that run a model's code no longer crash on a Python
          without ``os.memfd_create``, such as conda's.
      minor_changes:
        - A release that is already serving keeps its unit. The new settings come
          with a host's next switch.
        - The head start is on by default, and ends as soon as the new release opens
          a card. ``vllm_service_head_start_timeout=0`` turns it off.
      release_summary: Shorter outages, and fixes from serving on an H100 and an H200.
    release_date: '2026-12-26'
  0.4.0:
    changes:
      minor_changes:
        - The start gate's check ``listeners`` also runs on a single host, where it
          warns of an engine's ports beyond loopback.
      release_summary: An engine on a single host keeps its internal ports on loopback.
      security_fixes:
        - On a single host, torch's rendezvous, Gloo and NCCL could listen on the
          host's networks without authentication. Units now keep them on loopback,
          unless the profile sets an address or an option that reaches other hosts.
          A release that is already serving keeps its unit, so firewall the host until
          its next switch.
    release_date: '2026-12-27'
  0.5.0:
    changes:
      breaking_changes:
        - A ``layout`` or ``speculative`` that was given for a model is kept when
          a later pivot to that model leaves it unset. Give ``layout=auto`` or ``speculative=auto``
          to go back to the profile's. On a host that 0.4.0 pivoted, whatever differs
          from the profile counts as given.
        - A batch no longer takes out all the hosts that serve a service, whatever
          ``vllm_pivot_batches`` says. To switch them all at once, run ``drain`` first
          and ``resume`` afterwards.
        - A file in a snapshot's folder that is not the commit's, and that vLLM would
          load, fails the weights gate. Move it out, and name a chat template of your
          own with the option ``chat-template``.
        - 'A gateway that has a key and listens beyond loopback needs TLS. Set ``vllm_gateway_tls_certificate``
          and run the playbook ``certificate``, or keep plain HTTP with ``vllm_gateway_allow_plain:
          true`` in the inventory.'
        - A host that has a unit or a mask of its own under one of the collection's
          names, such as ``vllm-gateway.service``, is refused. Rename or unmask it.
          An account with root's user or group id is refused too. Set ``vllm_host_user``
          to a free name.
        - A host that has never served gets the engine of the fleet, and not ``vllm_pivot_default_engine``.
          A host gets the fleet's commit of a repository that it has never served.
          To find those, a pivot reads hosts outside ``--limit``. Give ``engine=``
          or ``revision=`` for others.
        - A login, a key or a token is refused in ``vllm_host_environment``, in a
          profile's ``env`` and ``serve``, and in a module's addresses, and a rollback
          refuses a release that holds one. Move it to the hosts, as ``docs/security.md``
          shows.
        - A null in ``vllm_pivot_smoke``, ``vllm_pivot_bench`` or a card's ``smoke``
          and ``bench`` no longer removes the profile's setting. Give the value that
          you want, or take the setting out of the profile.
        - A profile's or a pivot's ``prompts_file`` is taken as it is written, where ``~``
          and ``$NAME`` were filled in from the controller. Give its full path on the hosts.
        - A recipe is read without ``allowed-local-media-path``, ``VLLM_USE_RUST_FRONTEND``
          and ``VLLM_USE_FASTOKENS``, and more recipes are read without ``trust-remote-code``.
          The next pivot to such a recipe is a switch. To keep one, set it in ``vllm_pivot_serve``
          or ``vllm_pivot_env``.
        - A recipe that names an image gives a profile with that image as its ``engine``,
          so the next pivot to it pulls the image. To stay on a wheel, give ``engine=``.
        - A release whose engine's packages have changed does not start again until
          a pivot has gated the new build. Run a pivot after each change to an environment
          of your own.
        - A run without ``vllm_gateway_api_key`` is refused on a host whose gateway
          has a key, and one without ``vllm_gateway_tls_certificate`` where it has
          TLS. To take them away, set ``vllm_gateway_allow_open=true`` or ``vllm_gateway_allow_plain=true``
          for that run.
        - A safetensors header may have 64 MiB and an index 128 MiB, where the limits
          were 100 MB and 256 MiB. Files under the old limits could exhaust a host's
          memory. If a header is larger, split the checkpoint into more shards.
        - A sweep that would leave no host serving is refused, even in a fleet of
          one host. To allow it, give ``--limit``, or the limit of the AWX job, the
          hosts' names or a group of your own. ``all``, ``vllm`` and wildcards do
          not count.
        - A sweep's printed command ships a profile with the production settings,
          and only to hosts of the winner's kind. It used to ship the search space's
          ``serve`` to every host. Move an option that you want in production from
          the search space into the model's profile.
        - An empty extra variable or survey answer no longer hides the inventory's
          variable of the same name. To override the inventory, give a value, such
          as ``[]`` for a list, or take the variable out of the inventory.
        - Beyond loopback, a ``vllm_gateway_api_key`` that could be guessed is refused.
          Make one with ``openssl rand -hex 32``, and give it to your clients.
        - Extra variables that plainly mean a setting, such as ``tp`` and ``max_model_len``,
          and misspelt names of the collection's variables are refused. They were
          ignored. Write them as the message says, or rename a variable that is your
          own.
        - In an inventory without the group ``vllm``, the playbooks refuse a group
          whose name looks like a misspelling of it and that lacks some hosts. ``remove``
          refuses any such inventory that has groups, unless it is given ``--limit``.
          Put the hosts in a group ``vllm``.
        - Other ``vllm_service_gpus``, ``vllm_service_first_port`` or ``vllm_service_address``
          now move the release that serves, through the gates. If you gave one of
          them only on a command line, put it in the inventory.
        - The Hub token is no longer sent to a plain-http endpoint on another host,
          or to loopback through a proxy. Public models still come from such a mirror.
          For gated ones, give the mirror https, or list its loopback address in ``no_proxy``.
        - The gateway passes on only the routes for inference that its page lists,
          ``/health`` and ``/metrics``. A host gets this at its next pivot, which
          restarts no model. If your clients call other routes, such as ``/version``,
          list them in ``vllm_gateway_extra_routes`` first.
        - The host's record becomes format 2 when a run first locks the host, and
          version 0.4.0 then refuses that host. Upgrade every controller of a fleet
          together. A program that reads ``record.json`` finds its old keys under
          ``services.default``.
        - The model gate fails, before the download of weights, where it used to warn
          of a start that would fail. The check ``driver`` fails if the release needs
          a PTX kernel that the driver cannot compile, as on an RTX PRO 6000 with
          driver 580. The check ``compilers`` fails without g++, or without nvcc 12.9
          where the model or the card needs it. The new check ``cubins`` fails on
          B200 and B300 if the engine lacks FlashInfer's binaries. Apply the remedy,
          or name the check in ``vllm_pivot_waive``.
        - The next pivot replaces a release that takes media, through the gates. If
          its clients send web addresses, first list their hosts under ``serve`` as
          ``allowed-media-domains``. Releases of text models keep their ids.
        - The profile ``minimax-m2.5`` sets ``cudagraph_mode`` to ``PIECEWISE``, as
          its recipe does, so the next pivot to it is a switch. To keep the release
          as it is, set ``compilation-config`` to ``null`` in ``vllm_pivot_serve``.
        - The profiles ``minimax-m2.5``, ``minimax-m3``, ``glm-5`` and ``glm-5-nvfp4``
          no longer set ``trust-remote-code``, and neither do the recipes of models
          that vLLM 0.35.0 loads without it. The next pivot to one of them is a switch.
          If an older engine needs the option, or to keep a text model's release as
          it is, set it in ``vllm_pivot_serve``.
        - The smoke gate also checks adapters that ``lora-modules`` under ``serve``
          names, and fails one that changes nothing. Take such an adapter out.
        - The smoke setting ``drift_limit`` still bounds how far tokens move, and
          its default is now 0.5 for every model. A loss with a direction fails whatever
          it is set to. If you raised it to accept a real loss, set ``max_loss`` too,
          or pivot once with ``new_reference``.
        - Weights that were fetched with a token can be read only by root, the cache's
          owner and the service account. The next run with a token shuts those that
          0.4.0 fetched. Name any other account that needs them in the ``readers``
          of ``hf_snapshot``. Before you upgrade hosts that share storage without
          POSIX ACLs, give their service accounts a group with the same id. On a host
          that mounts it read-only, give the account the id that it has on a host
          that writes.
        - With a repository's code trusted, ``vllm_model_check`` and ``vllm_bench``
          need bubblewrap, which the role ``vllm_host`` installs. The load client
          then gets no Hub token, so give ``tokenizer`` a folder for a gated model.
        - '``kv-events-config``, ``ec-events-config`` and a KV connector that only
          offloads no longer take the engine''s other ports off loopback. If other
          hosts must reach those, set ``VLLM_HOST_IP`` under ``env``.'
        - '``prune`` connects to the hosts outside ``--limit``, to read what they
          need. While one of them is out of reach, it leaves shared storage alone.
          Take retired hosts out of the inventory, and put the hosts that serve models
          in a group ``vllm``.'
        - '``rollback`` undoes the last rollout and only that, so a second run changes
          nothing. To go forward again, or further back, set ``vllm_pivot_rollback_to``.'
        - '``status`` fails for a service that does not answer. A script that only
          reads its report must accept that exit status.'
        - '``vllm_gateway_allow_open`` and ``vllm_gateway_allow_plain`` take a key
          or TLS away from a gateway that has it only when they are given with ``-e``.'
        - '``vllm_host_info``, and so ``vllm_host_state``, has ``record``, ``serving``,
          ``urls`` and ``drift`` under ``services.default``, and no longer takes ``packages``.'
        - diagnose - a kind names a phase, a model or a card only if the log shows
          it. If you test ``kind``, add the general names. ``runtime_oom_sparse_attention``
          is otherwise ``runtime_oom``, ``profiling_oom``, ``cuda_graph_oom``, ``warmup_oom``,
          ``device_init_oom`` or ``gpu_oom``. ``jit_host_oom`` is otherwise ``jit_compile_failed``,
          ``minimax_m3_block_size`` is ``no_common_block_size``, ``transformers_too_new_kimi``
          is ``transformers_mismatch`` and ``deepgemm_sm120`` is ``deepgemm_unsupported``.
          The two other kinds that end in ``_sm120`` lose that ending.
        - hf_snapshot - without ``allow_patterns``, it now fetches weights in any
          format of which the repository has no other copy, such as all files of a
          repository that has only GGUF. Give ``allow_patterns`` or ``ignore_patterns``
          to fetch less.
        - vllm_bench - a point that is compared with the baseline may run beyond ``budget``.
          Set ``on_regression`` to ``ignore`` where the budget must never be passed.
        - vllm_bench - with another layout or speculation, other traffic or a shared
          card, a regression larger than that can explain now fails. To accept one,
          set ``on_regression`` to ``warn`` under ``bench``.
        - vllm_smoke - ``long_context`` runs whenever the server reports a context
          of at least 32768 tokens, also without ``max-model-len`` and for releases
          that are already recorded. To do without it, list ``checks``.
        - vllm_smoke - a ``reference`` from version 0.4.0 gives ``skipped``. Take
          a new one from a good server. A pivot does that by itself.
        - vllm_smoke - without a sandbox, ``code`` and ``stream`` fail, and a pivot,
          a rollback and a sweep refuse the host during staging. Let bubblewrap create
          namespaces there, or list the smoke settings' ``checks`` without those two.
      bugfixes:
        - A ``vllm_engine_variant`` that is no longer built is refused, where ``nightly``
          used to install its last, old build.
        - A commit that failed after the record's write was reported as ``rolled back``,
          although the new release served. It is now ``switched``.
        - A folder ``tools`` that was already in ``vllm_host_dir`` was written into.
          It is now refused.
        - A host with nothing to do could be the canary.
        - A private repository that was renamed is followed to its new name.
        - A release can start on a repository in Mistral's own format, which has no
          ``config.json``.
        - A sweep of an InferenceX entry that has only agentic scenarios says so.
        - A take-back stored gates of the release that it abandoned, and a second
          pivot in one command reported gates of the first.
        - After a stage in the same command, ``verify`` measured the live release
          with the staged one's settings.
        - After a stopped rollout in a fleet with different layouts, ``rollback``
          also moved hosts that the rollout had never reached.
        - An engine that hung from boot was shown as healthy, and a pivot left it
          alone. A pivot now restarts it, but not one that is busy or still loading.
        - An existing account named ``vllm`` or ``vllm-gateway`` had its home and
          shell changed. It is now used as it is, and a release that stops leaves
          its shared memory alone. If an earlier version changed yours, put them back
          with ``usermod``.
        - An install asks for 35 GB of disk when it fetches prebuilt kernels, and
          for 18 GB without them, with uv's cache counted.
        - Changed smoke and bench settings never reached the record, so ``verify``
          kept the old ones.
        - Deeply nested options, YAML aliases in a key or of a long text, a search
          space of millions of points and incomplete results for ``compare`` are refused.
          They ended in a traceback or took all memory.
        - Every role variable can be empty or null, which means unset. An empty ``vllm_pivot_batches``
          switched all hosts at once, and so did a batch of 0.
        - Hand-written units under the collection's names were overwritten, and ``remove``
          deleted them. Installing HAProxy disabled a hand-written ``haproxy.service``.
        - 'On vLLM 0.36, an option such as ``enable-prefix-caching: false`` was dropped,
          and ``no-enable-prefix-caching`` was refused. Both now reach the engine.'
        - One lost card, or one field that the driver lacks, no longer hides what
          ``nvidia-smi`` says about the rest.
        - Package upgrades on Ubuntu 24.04 no longer restart the engine and the gateway
          through needrestart, and the collection's own installs restart no other
          service.
        - The ``json`` check no longer fails a healthy model, or asks it again, when
          a valid beginning is followed by endless whitespace.
        - The ``reasoning`` and ``json`` checks failed healthy Mistral models, and
          ``reasoning`` also failed Hy3. Thinking is now switched on in the way that
          each family takes.
        - The ``tools`` check took any argument that held the word Paris. The arguments
          must now match exactly.
        - The playbook ``monitoring`` keeps alert rules that were edited, targets
          that were added by hand, and the modes of both files.
        - The playbook ``monitoring`` wrote its files to the wrong host if the inventory
          made ``ansible_host`` from ``inventory_hostname``.
        - The role ``vllm_service`` kept its first settings when it was used twice
          in one command.
        - The smoke gate missed leaked markup that it had no entry for, such as DeepSeek's.
          It now knows markup by its shape and by the special tokens of the model's
          tokenizer, whole or cut off. HTML such as ``<s>old</s>`` no longer counts
          as a leak.
        - Two sweeps that end at the same moment no longer write their results into
          one folder.
        - Units start their programs through ``/usr/bin/env``, so that SELinux allows
          a ``vllm_host_dir`` outside ``/opt``. Units that already serve stay as they
          are.
        - With ``VLLM_SKIP_P2P_CHECK=0``, a unit names its GPUs by index, since vLLM
          makes a file name of them.
        - With a full disk on a group's worker, a pivot waited for that worker for
          ever.
        - '``--tags`` and ``--start-at-task`` ended in undefined variables. They are
          now refused plainly.'
        - '``enable-expert-parallel`` without a parallel size no longer means one
          card. The fit chooses among the layouts with expert parallel.'
        - '``prune`` asks every host of the inventory what it needs, also outside
          ``--limit``, and keeps those weights and engines on shared storage. If a
          host cannot say, it removes only what is surely local, and says why. What
          no host needs now goes in one run.'
        - '``prune`` keeps the last different model with its engine, and the last
          other commit and engine of the current one, however many small changes have
          come since. A host''s record keeps those releases beyond its last 20.'
        - '``prune`` keeps weights and engines that a hand-written vLLM unit or a
          running vLLM command names, and a snapshot''s file that was edited.'
        - '``status`` no longer lists earlier releases whose weights or engine are
          gone, and ``rollback`` refuses one before any host switches.'
        - diagnose - the evidence is the compiler's or linker's own line, or a worker's
          death, and no longer the error that follows from it. A log in which the
          engine died is never healthy.
        - diagnose - the remedy for kernels that FlashInfer could not download no
          longer edits the engine, which failed the next pivot.
        - hf_snapshot - a download that is longer than the Hub's listing says is cut
          off before it fills the disk.
        - hf_snapshot - a file that the operator edited is moved aside before it is
          replaced, and the run says where.
        - hf_snapshot - a tensor that the index names and no shard holds fails the
          gate, unless the config ties it or the release does not load it.
        - hf_snapshot - weights are left out only as a copy of others. Pickles beside
          safetensors, such as a draft's ``mask_embedding.pt``, ``sparse_linear.pt``
          and ``2_Dense/pytorch_model.bin``, were dropped although vLLM reads them.
          The next pivot adds them to a stored snapshot and restarts nothing.
        - recipe_to_profile - a recipe that needs vLLM-Omni, another vendor's cards
          or a file that does not come with vLLM's wheel is refused, and the refusal
          names what is missing. Sizes that differ by card are followed, and so are
          a feature's limits to some variants or cards.
        - verify - a release that has no points is compared with the last release
          of its model that has some.
        - vllm_bench - a load client that fails before it sends any load is run again.
        - vllm_bench - a point that the last release finished, and that the new one
          cannot finish, is a regression.
        - vllm_bench - after a change of the lengths or the concurrency, the baseline's
          nearest point is measured too and compared.
        - vllm_bench - only the baseline's unsteadiness widens the allowance for noise,
          and no longer the candidate's.
        - vllm_bench - under speculation, a draft's luck with a few random prompts
          no longer fails an unchanged release or hides a slower one.
        - vllm_fit - a config with a dimension that is zero, negative, huge or no
          number is refused with the key's name.
        - vllm_fit - counts the second batch that sliding windows keep from vLLM 0.26
          on, and the layers that DSpark loads.
        - vllm_fit - no longer counts all-reduce buffers for a plain pipeline, scales
          CUDA graphs with the number of batch sizes, and counts the larger sampler
          of engines before 0.17.
        - vllm_fit - no longer speaks of NVLink when it chooses the layout for a single
          card.
        - vllm_smoke - ``drift`` no longer fails a healthy release whose drafter spoils
          the scores of short prompts, as on vLLM before 0.29.
        - vllm_smoke - ``load`` fails one answer to all questions, a list of capitals,
          an answer to another question, and more than two missing facts. ``reasoning``
          fails a wrong sum. ``tools`` and ``long_context`` no longer find their number
          inside a longer one.
      major_changes:
        - A host can serve several models behind one port. ``vllm_pivot_services``
          declares them, and playbooks and AWX templates take ``service``. Each has
          its own gates, history, rollback and watchdog. The cards are planned for
          all of them together, and small models can share one.
        - A profile's ``adapters`` are pinned, proved and gated, and clients ask for
          each by its name.
        - A profile's ``files``, such as a chat template, travel with the release
          and come back with a rollback.
        - A profile's ``path``, or ``model=/a/folder``, serves weights from a folder
          on the hosts. They are proved, and an edit is a new release.
        - A profile's ``quality`` section gates the canary on accuracy with lm-eval,
          on its tasks or on your own JSONL or CSV. The playbook ``evaluate`` measures
          what serves.
        - Embedders, rerankers, transcribers and base models can be served, and the
          gates have checks for each. A vision model is asked about a picture.
        - The callback ``modelops.vllm.rollout`` shows a run's plan, phases and table
          and little else, and is the default from a checkout. For the earlier output,
          add ``-v`` or set ``ANSIBLE_STDOUT_CALLBACK=default``.
        - The playbook ``bisect`` finds the first vLLM commit that fails a gate, and
          writes a report for a bug.
        - The playbook ``export`` writes the release that serves as a profile with
          its commits, its engine's build and every package's hashes. Profiles have
          the new keys ``name``, ``engine`` and ``lock``.
        - The playbook ``router`` puts one endpoint for the fleet on the hosts of
          the group ``vllm_router``. It sends each model's requests to the hosts that
          serve it. A host that 0.4.0 set up needs one pivot first.
        - The playbook ``uninstall`` takes away all that the collection created. Weights
          stay unless ``vllm_pivot_uninstall_weights`` is true.
        - The playbooks ``drain``, ``resume``, ``restart``, ``logs`` and ``history``
          are new, and each has an AWX template. A host that 0.4.0 set up needs one
          pivot to the release that it serves before it can be drained.
        - The smoke check ``drift`` judges by the signed loss over 40 texts, so it
          passes a healthy quantized or MoE model and fails slight damage. It also
          holds a release to the first one with the same weights.
        - With ``vllm_service_standby``, the release that is replaced sleeps, and
          a failed gate or a rollback wakes it.
        - '``engine`` takes ``docker://IMAGE`` and ``oci-archive:PATH``. The image
          runs under the usual unit, without a container daemon.'
        - '``vllm_gateway_api_keys`` gives each team a key, which can be limited to
          some services and to a rate.'
      minor_changes:
        - A Hub that cannot list the files of a commit is refused before anything
          is installed.
        - A conversation stays on one of a host's replicas, which has its beginning
          in the prefix cache.
        - A failed run ends with its cause and the next command to type.
        - A failed verify, a rollback and a self-revert stay in status until a verify
          or a switch passes, and are metrics with alert rules. To get those, pivot,
          run ``monitoring``, and add the job ``vllm-hosts`` to Prometheus as ``docs/monitoring.md``
          shows.
        - A host with nothing to do runs no further task after the first look at it.
          Its row therefore lists no gates.
        - A host without GPUs also imports the new release's vLLM while the old one
          still serves, which shortens its outage.
        - A host's replicas are smoke-tested at the same time. For that, ``vllm_smoke``
          has the option ``replicas``.
        - A model without a chat template is no longer refused, and serves completions.
          A release that would take the template from the model that serves is still
          refused.
        - A pivot needs no ``model`` if ``engine``, ``revision``, ``layout``, ``speculative``
          or ``vllm_pivot_extra_serve`` says what is to change.
        - A pivot, a stage, a rollback, a sweep and a prune first compare a host's
          record with its gateway and its units. They put right what the evidence
          allows, and otherwise refuse the host and leave it serving. Each host keeps
          a copy of its record in ``/etc/modelops-vllm``.
        - A profile that cannot be read for a tab, a no-break space or a Markdown
          fence is refused with that cause.
        - A prompts file may be in UTF-16, as PowerShell writes it.
        - A refusal in preflight ends with the table, and ``vllm_pivot_report_file``
          is also written in check mode.
        - A row says ``updated`` or ``would update`` when the gateway's key or settings,
          or the smoke and bench settings, change without a restart, and names them.
        - A run that moves a host writes Prometheus's targets again, if ``monitoring``
          has written them to the place that the inventory names.
        - A start of a hybrid model that has fewer Mamba cache blocks than sequences
          is named ``mamba_cache_too_small``, and is tried once more with a lower
          ``max-num-seqs`` if that is unset.
        - A sweep takes layouts with replicas, and keeps each trial's warnings and
          automatic fixes.
        - A switch runs its gates and its commit on the host, without a task for each.
          That shortens the outage, and a dropped connection no longer fails a gate.
          The bench's ``prompts_file`` is read before anything stops.
        - AWX has templates for ``evaluate`` and ``bisect``, and a schedule that takes
          each night's build if it passes. ``vllm_awx_nightly`` turns it on.
        - AWX has templates for ``export`` and ``monitoring``, and a credential type
          for the webhook. Its surveys need no model.
        - An engine's install shows its rate, and a start shows the time left if the
          host has started that model before.
        - Before a switch and in check mode, a pivot says how the engine, its packages,
          the commit, the layout and each option will differ.
        - On a host with 8 cores or more, the old release imports vLLM again while
          the new one starts, which shortens a rollback.
        - Prometheus's targets and alerts carry the label ``service``. Run the playbook
          ``monitoring`` to get the new alert rules.
        - The catalog has profiles for MiniMax-M2.7, MiniMax-M3 in NVFP4, Kimi-K2.6,
          K2.7-Code and K3, GLM-5.1, 5.2, 5.3 and 5.3-Flash, DeepSeek-V3.2, V4-Flash
          and V4-Pro, three Qwen models and gpt-oss. This project has served none
          of them.
        - The files and replies that the collection parses have limits on their size,
          values and depth, which ``docs/limits.md`` lists.
        - The gateway also takes a key as ``x-api-key``, which Anthropic's clients
          send.
        - The gpus gate has the check ``health``. A card that awaits a reset, has
          fallen off the bus or has uncorrected memory errors is named and gets no
          release. ``gpu_facts`` reports each card's ``faults``, and ``host.lost_gpus``.
        - The inventory ``workstation`` is for one machine without SSH.
        - The playbook ``certificate`` makes a self-signed certificate on each host,
          and gathers them in ``gateways.pem`` for clients. The example inventory
          uses it.
        - The profiles ``smollm2-135m`` and ``smollm2-360m`` name a commit. A host
          that serves another commit of them moves at its next pivot.
        - The smoke check ``decode`` finds faults in decoding, the KV cache and speculation,
          also in a first release.
        - The smoke gate runs ``reasoning`` and ``json`` on gpt-oss, for which vLLM
          chooses a reasoning parser without any option.
        - The smoke gate states limits for the replies that it reads, and a reply
          past one fails its check with that limit's name.
        - The table and status give the engine's version and commit, the model's commit,
          the cards, and since when a release has served.
        - '``vllm_engine_registry_logins`` gives the logins for private registries.'
        - '``vllm_pivot_max_unavailable`` limits how many of a service''s hosts a
          rollout takes out at once.'
        - '``vllm_pivot_notify_url`` gets each run''s outcome as JSON in Slack''s
          format.'
        - '``vllm_pivot_reason`` is kept in the history of each host that a run changes.'
        - '``vllm_pivot_strict`` makes ``status`` and ``pivot --check`` fail on any
          difference between what is desired, recorded and observed.'
        - '``vllm_service_renew_units`` replaces units that come from an older template,
          through the gates. Without it they are only reported.'
        - compare draws both runs in one chart, and also lists what only one of them
          has.
        - diagnose - knows a failed card, a kernel's fault, a crash of compiled code,
          a lack of host RAM, and what DeepGEMM, FlashInfer and MiniMax-M3's kernels
          say of a missing or old nvcc.
        - hf_snapshot - the options ``serve`` and ``draft`` say what the release would
          load, ``readers`` says who can read what a token fetched, and the result
          ``moved_aside`` says where replaced files went. Check mode with ``cache_dir``
          needs no library.
        - monitoring also writes a Grafana dashboard, on which pivots are marked.
          Hosts report their last switch, and whether they are drained.
        - plan says whether a model can speculate, and gives up on a Hub that does
          not answer after 5 s.
        - status names a fleet whose hosts of one kind serve different things.
        - vllm_bench - a point that looks a little slower gets up to five runs, so
          that a busy host raises fewer false alarms.
        - vllm_bench - a prompts file, the load client's result and the number of
          points have limits, which the manual states.
        - vllm_bench - the new option ``neighbours`` names servers on the same GPUs,
          whose clients may explain a lower speed.
        - vllm_bench - the options ``replicas`` and ``labels``.
        - vllm_engine - an install notes its packages' hashes, and hosts that share
          a lock refuse any other file. On Python 3.10 it needs ``tomli``.
        - vllm_fit - ``known_bad`` fails vLLM 0.19 to 0.25 with quantized experts
          on B200 and B300, where FlashInfer must write into the read-only engine.
        - vllm_fit - sizes hybrid and recurrent families (Kimi Linear and K3, GLM-5.3-Flash,
          Nemotron-H, Ling, Granite 4, Falcon-H1, LFM2), DeepSeek-V4, Gemma 4, Llama
          4, MiMo-V2, Step and Inkling, with the padding and the states that prefix
          caching adds.
        - vllm_fit - the check ``sequences`` fails before the download if a model
          with recurrent layers has fewer cache blocks than ``max-num-seqs``, and
          names a lower value.
        - vllm_model_check - a model in Mistral's own format needs no ``config.json``.
          The engine is asked with the profile's ``config-format`` and ``tokenizer-mode``,
          and a parser's plugin file that cannot be found fails the check ``parsers``.
        - vllm_model_check - returns ``media``, the options and variables that limit
          where a server fetches from.
      release_summary: A fleet can have one endpoint through which no request fails
        during a pivot, and a host can serve several models. A release can have your
        own weights, adapters and templates, and an engine from a container image.
        A rollback can wake the old release, and a gate can measure accuracy. Before
        you upgrade, read the breaking changes, each of which gives its step. Most
        fleets need TLS and a strong key for the gateway, and must list any extra
        routes or media hosts that their clients use. Then upgrade all controllers
        of the fleet together, pivot each host once to the model that it serves, and
        run ``monitoring`` and ``awx`` again if you use them.
      removed_features:
        - The modules ``vllm_release``, ``vllm_request``, ``vllm_plan`` and ``vllm_report``,
          the option ``ticket`` and the fact ``vllm_pivot_state`` were internal steps
          and are gone. Use the roles, and read the JSON report or the artifacts.
      security_fixes:
        - A build that was installed over the serving one reached clients at the next
          restart, without any gate. Run a pivot once on each host to add the check
          that prevents this. It restarts nothing.
        - A model that takes images, audio or video no longer fetches the addresses
          that clients name. It takes ``data:`` URLs, fetches only from the hosts
          in ``allowed-media-domains``, and follows no redirect.
        - A password in ``vllm_host_environment`` showed in process lists and under
          ``-vvv``, and one in a profile also in the unit and the record. Modules
          echoed one in an address. If you used one there, change it.
        - A repository's own code now runs in a sandbox in the model check and in
          the load client. It gets no token, and cannot choose a unit's command line.
        - An empty ``vllm_gateway_api_key`` opened a gateway that had a key, and a
          null one became the key ``None``. If yours was ever null, set a real key.
        - An engine's port beyond loopback only gave a warning, and only where ``ss``
          was installed. It now fails the start gate, ``verify`` and ``status``. Run
          a pivot on hosts that version 0.3.0 or earlier set up, which replaces such
          units through the gates.
        - Partial downloads made with a token, and the configs that the fit and the
          model check remember, are no longer readable by every account.
        - The Hub token no longer follows Xet's addresses or a redirect to a plain-http
          host.
        - The example inventory sent the key and the prompts over the network in clear
          text. If you copied it, turn on TLS and change the key.
        - Whoever had the key could call every route of the engine, ``/scale_elastic_ep``
          among them, and ``OPTIONS`` reached any path without the key.
        - With ``trust-remote-code``, a pivot and its ``--check`` name the code files
          that are new, changed or removed, before any of them runs.
        - With a record that was missing or out of date, or after a reload of the
          gateway during a commit, a candidate could get a port that the gateway routed
          to, and clients then heard from it before its gates had passed.
    fragments:
      - blackwell-catalog.yml
      - blackwell-cuda.yml
      - blackwell-diag.yml
      - blackwell-fit.yml
      - blackwell-limits.yml
      - blackwell-smoke.yml
      - day-to-day.yml
      - host-evidence.yml
      - no-worse.yml
      - one-loop.yml
      - own-weights.yml
      - releases.yml
      - router.yml
      - safe-defaults.yml
      - services.yml
    plugins:
      callback:
        - description: Show a rollout's plan, phases and table, and little else
          name: rollout
          namespace: null
    release_date: '2027-01-01'
