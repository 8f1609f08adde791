---
minor_changes:
  - The smoke gate runs ``reasoning`` and ``json`` on gpt-oss, for which vLLM chooses a reasoning parser without any option.
  - The smoke gate states limits for the replies that it reads, and a reply past one fails its check with that limit's name.
bugfixes:
  - >-
    The smoke gate missed leaked markup that it had no entry for, such as DeepSeek's. It now knows markup by its shape and by the
    special tokens of the model's tokenizer, whole or cut off. HTML such as ``<s>old</s>`` no longer counts as a leak.
  - The ``tools`` check took any argument that held the word Paris. The arguments must now match exactly.
  - >-
    The ``reasoning`` and ``json`` checks failed healthy Mistral models, and ``reasoning`` also failed Hy3.
    Thinking is now switched on in the way that each family takes.
  - The ``json`` check no longer fails a healthy model, or asks it again, when a valid beginning is followed by endless whitespace.
