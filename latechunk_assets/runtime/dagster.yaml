telemetry:
  enabled: false

# Each run loads a model. So one update at a time, and one evaluation beside it.
concurrency:
  runs:
    max_concurrent_runs: 2
    tag_concurrency_limits:
      - key: latechunk/work
        value:
          applyLimitPerUniqueValue: true
        limit: 1

run_coordinator:
  module: dagster.core.run_coordinator
  class: QueuedRunCoordinator
  config:
    dequeue_interval_seconds: 1

# Capturing the output would take the progress bars off the terminal.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  sensor:
    purge_after_days: 1
