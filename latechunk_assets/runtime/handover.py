"""Where planning takes too long for a tick, a run does it, and leaves the result for the sensor."""

from typing import Self

import dagster as dg
from pydantic import BaseModel

from latechunk_assets.project import Project
from latechunk_assets.runtime.course import Course
from latechunk_assets.runtime.tags import MAY_UPDATE_TAG, PLAN_JOB, QUEUE_TAG

_KEY = "latechunk/handover"


class Handover(BaseModel):
    course: Course
    seconds: float
    """How long the planning took."""

    def leave(self, instance: dg.DagsterInstance) -> None:
        instance.daemon_cursor_storage.set_cursor_values({_KEY: self.model_dump_json()})

    @classmethod
    def collect(cls, instance: dg.DagsterInstance) -> Self | None:
        storage = instance.daemon_cursor_storage
        if left := storage.get_cursor_values({_KEY}).get(_KEY):
            storage.set_cursor_values({_KEY: ""})
            return cls.model_validate_json(left)
        return None


def planning_run(project: Project, *, may_update: bool) -> dg.RunRequest:
    queue = {QUEUE_TAG: "documents"} if project.settings.workers.enabled else {}
    return dg.RunRequest(job_name=PLAN_JOB, tags=queue | {MAY_UPDATE_TAG: str(may_update).lower()})
