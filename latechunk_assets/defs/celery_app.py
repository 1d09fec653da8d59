"""The former name of `runtime.celery_app`, until its caller has switched."""

from latechunk_assets.runtime.celery_app import app

__all__ = ["app"]
