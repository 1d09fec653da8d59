"""What Dagster loads: assets, checks, jobs, a resource, sensors and a schedule."""

import warnings

import dagster as dg

# Single-run backfills are in beta. That is our concern, not a user's.
warnings.filterwarnings("ignore", "Parameter `backfill_policy`", dg.BetaWarning)
# dagster-celery defines its task anew for each run that it launches.
warnings.filterwarnings("ignore", "Task name 'execute_job' is already registered")
