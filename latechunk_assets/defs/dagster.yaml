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

retention:
  sensor:
    purge_after_days: 1
