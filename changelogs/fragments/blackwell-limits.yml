---
minor_changes:
  - The files and replies that the collection parses have limits on their size, values and depth, which ``docs/limits.md`` lists.
  - A prompts file may be in UTF-16, as PowerShell writes it.
  - A profile that cannot be read for a tab, a no-break space or a Markdown fence is refused with that cause.
breaking_changes:
  - >-
    A safetensors header may have 64 MiB and an index 128 MiB, where the limits were 100 MB and 256 MiB. Files under the old limits could
    exhaust a host's memory. If a header is larger, split the checkpoint into more shards.
  - >-
    hf_snapshot - without ``allow_patterns``, it now fetches weights in any format of which the repository has no other copy, such as
    all files of a repository that has only GGUF. Give ``allow_patterns`` or ``ignore_patterns`` to fetch less.
bugfixes:
  - >-
    hf_snapshot - weights are left out only as a copy of others. Pickles beside safetensors, such as a draft's ``mask_embedding.pt``,
    ``sparse_linear.pt`` and ``2_Dense/pytorch_model.bin``, were dropped although vLLM reads them. The next pivot adds them to a stored
    snapshot and restarts nothing.
  - hf_snapshot - a download that is longer than the Hub's listing says is cut off before it fills the disk.
  - A release can start on a repository in Mistral's own format, which has no ``config.json``.
  - A sweep of an InferenceX entry that has only agentic scenarios says so.
  - >-
    Deeply nested options, YAML aliases in a key or of a long text, a search space of millions of points and incomplete results for
    ``compare`` are refused. They ended in a traceback or took all memory.
