"""Running Dagster: its instance, launching runs, and keeping its record true to the index."""
