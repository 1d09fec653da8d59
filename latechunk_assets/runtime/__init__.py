"""Running Dagster: its instance, launching runs here or on workers, and their liveness."""
