"""The servers that workers share: PostgreSQL for Dagster's record, and Redis for the queue."""

import os

from latechunk_assets.errors import LatechunkError, UsageError, first_line, needs_extra
from latechunk_assets.project import Project

SERVICES = {"LATECHUNK_POSTGRES_URL": "postgresql", "LATECHUNK_REDIS_URL": "redis"}


def check_services(project: Project) -> None:
    """Their own clients would retry for minutes, or quote a password."""
    if not project.settings.workers.enabled:
        return
    with needs_extra("distributed"):
        import dagster_celery  # noqa: F401
        import dagster_postgres  # noqa: F401
        import psycopg2
        import redis

    connect = {
        "postgresql": lambda url: psycopg2.connect(url, connect_timeout=10).close(),
        "redis": lambda url: redis.from_url(url, socket_connect_timeout=10).ping(),
    }
    for variable, scheme in SERVICES.items():
        url = os.environ.get(variable, "")
        wrong = UsageError(f"workers.enabled needs {variable}, set to a valid {scheme}:// URL.")
        if not url.startswith(scheme):
            raise wrong
        try:
            connect[scheme](url)
        except (psycopg2.OperationalError, redis.RedisError) as error:
            raise LatechunkError(
                f"Cannot use the server at {variable}: {first_line(error).rstrip('.')}. Check both."
            ) from None
        except (psycopg2.Error, ValueError):
            raise wrong from None
