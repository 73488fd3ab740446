"""Runs the bundled binary: python -m skillroute serve."""

import os
import subprocess
import sys

from ._child import find_binary

command = [find_binary(), *sys.argv[1:]]
if os.name == "posix":
    os.execv(command[0], command)
sys.exit(subprocess.call(command))
