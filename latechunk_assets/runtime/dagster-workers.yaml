telemetry:
  enabled: false

storage:
  postgres:
    postgres_url:
      env: LATECHUNK_POSTGRES_URL

# Redis is the queue, so a run is launched as soon as it is asked for.
run_coordinator:
  module: dagster.core.run_coordinator
  class: DefaultRunCoordinator

run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker:
      env: LATECHUNK_REDIS_URL
    backend:
      env: LATECHUNK_REDIS_URL
    default_queue: encoding

compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  sensor:
    purge_after_days: 1
  schedule:
    purge_after_days: 30
