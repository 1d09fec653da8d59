"""The former name of `runtime.instance`, until its callers have switched."""

from latechunk_assets.runtime.instance import become, open_instance

__all__ = ["become", "open_instance"]
