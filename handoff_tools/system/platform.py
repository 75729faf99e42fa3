"""Where we cannot run. Each entry point asks this before it imports anything else."""

import sys

IS_WINDOWS = sys.platform == "win32"  # which has no `flock`, `fork`, alarm or cron
NEEDS_WSL = "continuity does not run on native Windows. Install it, and run your agent, in WSL."
