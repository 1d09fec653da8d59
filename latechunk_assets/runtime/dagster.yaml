telemetry:
  enabled: false

# Each run loads a model. So one at a time from each pool: the index, the evaluation, the exports.
concurrency:
  pools:
    granularity: run
    default_limit: 1

run_coordinator:
  module: dagster.core.run_coordinator
  class: QueuedRunCoordinator
  config:
    dequeue_interval_seconds: 1

# Capturing the output would take the progress bars off the terminal.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# Or each run would print all its events on the terminal. The UI has them either way.
python_logs:
  python_log_level: INFO

retention:
  sensor:
    purge_after_days: 1
  schedule:
    purge_after_days: 30
