#!/usr/bin/env -S uv run --script
# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "croniter>=6.1", "GitPython>=3.1.41", "markdown-it-py>=3.0", "python-dateutil>=2.9",
#     "python-frontmatter>=1.1", "PyYAML>=6.0.1", "regex>=2023.10.3", "rich>=13.8",
#     "tomlkit>=0.12", "typer>=0.18,<0.28",
# ]
# ///
"""`artifact-index`, from this checkout. (`continuity` on PyPI is another project.)"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from handoff_tools.cli import artifact_index

artifact_index()
