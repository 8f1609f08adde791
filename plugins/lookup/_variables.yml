---
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
DOCUMENTATION:
  name: _variables
  short_description: Read a role's public variables
  version_added: 0.5.0
  description:
    - Private to the collection's playbooks and roles, which read no public variable in any other way.
    - A variable that is empty or null is unset. If it is an extra variable, the inventory's value applies, and otherwise the role's default.
    - Each value is converted to the type of its default, or refused.
  options:
    _terms:
      description: A role's name, or the name of one of its variables.
      required: true
    hosts:
      description: For a play's keywords, which have no host. The variables of the first of these are read.
      type: list
      elements: str

EXAMPLES: |
  - name: Read a variable that was left empty
    ansible.builtin.debug:
      msg: "{{ lookup('modelops.vllm._variables', 'vllm_gateway').port }}"
    vars:
      vllm_gateway_port: ""
    # => 8000

RETURN:
  _raw:
    description: The variable's value, or for a role all of them, by their names without its prefix.
    type: raw
