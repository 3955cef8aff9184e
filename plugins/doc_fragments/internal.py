# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the modules that only the roles call have in common."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
notes:
  - Only this collection's roles call this module. Its options and results may change in any release.
"""

    CALL = r"""
options:
  operation: {description: The function to run., type: str, required: true}
  params: {description: Its arguments., type: dict, default: {}}
  secrets: {description: Those of its arguments that must not be logged., type: dict, default: {}}
  bin_dir: {description: Where to look for programs first., type: str, default: ""}
  lock: {description: The run that takes the host's lock for the call., type: dict}
"""
