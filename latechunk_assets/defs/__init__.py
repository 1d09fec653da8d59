"""The Dagster face of the pipeline: assets, checks, a resource and two sensors."""
