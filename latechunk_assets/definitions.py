"""What Dagster loads: the project that LATECHUNK_CONFIG names, or that of the current folder."""

import os
from pathlib import Path

from latechunk_assets.config import CONFIG_NAME
from latechunk_assets.defs.build import build_definitions

defs = build_definitions(Path(os.environ.get("LATECHUNK_CONFIG", CONFIG_NAME)))
