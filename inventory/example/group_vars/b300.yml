---
# A group can serve another layout than the profile's: here two replicas of four cards each.
# `-e layout=` still wins, and the empty answer of an AWX survey does not.
vllm_pivot_layout: "{{ layout | default('2xtp4', true) }}"
