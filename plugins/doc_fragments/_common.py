# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Documentation that several modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Can run in check mode, and then changes nothing.
    support: full
"""

    ENDPOINT = r"""
options:
  url:
    description: The server's address, with or without C(/v1).
    type: str
    required: true
  model:
    description: The name that the model is served under. Every release is also served as V(default).
    type: str
    default: default
  api_key:
    description: Sent as a bearer token.
    type: str
"""

    HUB = r"""
options:
  token:
    description: A Hugging Face token, for gated and private repositories. It is not stored.
    type: str
  endpoint:
    description: A mirror of the Hub. The default is E(HF_ENDPOINT), or else huggingface.co.
    type: str
"""

    REGISTRY = r"""
options:
  logins:
    description: For private registries of images. Without any, root's from C(skopeo login) are used.
    type: list
    elements: dict
    default: []
    version_added: 0.5.0
    suboptions:
      registry: {description: "Its host, and its port if it has one.", type: str, required: true}
      username: {description: The account., type: str, required: true}
      password: {description: Its password or token., type: str, required: true}
"""
