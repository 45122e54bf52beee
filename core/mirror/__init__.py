"""The host's access to a folder that sandboxed code also writes.

The host looks only between commands, when no sandboxed process is alive, and follows no link.
"""

from teamgym.mirror.mirror import Mirror
from teamgym.mirror.paths import with_folders

__all__ = ["Mirror", "with_folders"]
