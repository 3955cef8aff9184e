"""Disruption budgets on an API server that has no controllers."""

BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"


def protect(api, app):
    """Forbid the eviction of the one pod with this `app` label. Returns the budget's path."""
    spec = {"minAvailable": 1, "selector": {"matchLabels": {"app": app}}}
    api.request("POST", BUDGETS, {"metadata": {"name": app}, "spec": spec})
    # The API asks clients to wait while no controller has looked at a budget.
    seen = {"observedGeneration": 1, "disruptionsAllowed": 0, "currentHealthy": 1, "desiredHealthy": 1}
    api.request("PATCH", f"{BUDGETS}/{app}/status", {"status": seen})
    return f"{BUDGETS}/{app}"
