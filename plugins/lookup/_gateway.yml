---
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
DOCUMENTATION:
  name: _gateway
  short_description: Judge the gateway's settings, and list its routes
  version_added: 0.5.0
  description: Private to the collection's playbooks and roles.
  options:
    _terms:
      description: The variables of the C(vllm_gateway) role, without their prefix.
      required: true
    has:
      description: The C(gateway) that M(modelops.vllm.vllm_host_info) returned. With it, the loss of a key or of TLS is refused too.
      type: dict

EXAMPLES: |
  - name: See that the default settings are not refused
    ansible.builtin.debug:
      msg: "{{ lookup('modelops.vllm._gateway', lookup('modelops.vllm._variables', 'vllm_gateway')).refusal | length }}"
    # => 0

RETURN:
  _raw:
    description: C(refusal), which is empty for sound settings, and C(routes), each with the C(methods) and the C(pattern) of its path.
    type: dict
