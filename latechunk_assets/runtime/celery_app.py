"""What `latechunk worker` has Celery load: Dagster's own task, on the instance's own broker."""

from typing import Any

import dagster as dg
from dagster_celery.tasks import create_execute_job_task

with dg.DagsterInstance.get() as instance:
    launcher: Any = instance.run_launcher

app = launcher.celery
create_execute_job_task(app)
# A run that a worker reserved would wait behind its current one, and die with it.
app.conf.update(worker_disable_prefetch=True, worker_redirect_stdouts=False)
