---
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
DOCUMENTATION:
  name: _batches
  short_description: Name the hosts that a play of the rollout has to switch
  version_added: 0.5.0
  description:
    - Private to the collection's playbooks. It reads what the earlier plays have staged and switched.
  options:
    _terms:
      description: The turn, which is V(batch), V(take back) or V(workers).
      required: true

EXAMPLES: |
  - name: See that nothing is staged
    ansible.builtin.debug:
      msg: "{{ lookup('modelops.vllm._batches', 'batch').sizes }}"
    # => []

RETURN:
  _raw:
    description: The C(hosts), in order, and the C(sizes) of their batches.
    type: dict
