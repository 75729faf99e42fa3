"""Where our own commands are installed."""

import os
import shutil
import sys
import sysconfig

from handoff_tools.system.errors import ContinuityError


def path_of(program: str) -> str:
    """The full path of one of our commands, from the same installation as this process."""
    folders = [os.path.dirname(os.path.abspath(sys.argv[0])), sysconfig.get_path("scripts")]
    found = shutil.which(program, path=os.pathsep.join(folders)) or shutil.which(program)
    if not found:
        raise ContinuityError(f"`{program}` is not installed. Install continuity with pipx or uv.")
    return os.path.abspath(found)
