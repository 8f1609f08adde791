"""What the drift check scores. An edit here makes every recorded reference useless.

They were written for this purpose, because a model is so sure of a text that it has memorised that damage hides. Each
is short, since scoring takes a vocabulary's worth of GPU memory for each token, which vLLM has not set aside.
"""

from __future__ import annotations

TEXTS = (
    "The ferry to Marrow Island leaves at seven, unless the fog is thick. Ilse Brandvold has piloted it for nineteen"
    " years and keeps a notebook of everything that passengers leave behind: umbrellas, mostly, but also a trombone,"
    " two wedding cakes and a live goose. When the harbour board asked to see the notebook, Brandvold sent them the"
    " goose.",
    "def merge_shifts(shifts):\n    merged = []\n    for begin, end in sorted(shifts):\n"
    "        if merged and begin <= merged[-1][1]:\n            merged[-1][1] = max(merged[-1][1], end)\n"
    "        else:\n            merged.append([begin, end])\n    return merged\n",
    "A cistern holds 840 litres. One pipe fills it at 35 litres a minute while a crack drains 7, so it gains 28"
    " litres a minute and is full after 30 minutes. If the crack doubles, the gain falls to 21 and the wait grows to"
    " 40 minutes. The keeper therefore mends the crack first, because a larger pipe would only waste more water.",
    "Tomas lent his red bicycle to Priya, and Priya lent her green canoe to Olu. On Friday Olu returned the canoe to"
    ' Priya, who then gave the bicycle back to Tomas. "Was the canoe any good?" asked Tomas. "It leaked," said Olu,'
    ' "but less than the bicycle squeaks." Nobody has lent Olu anything since.',
)
