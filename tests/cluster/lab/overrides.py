"""Settings, by kind and in v1beta4 form, that every cluster in the lab must have."""


def _patient_leader():
    """A leader that misses its renewal exits. On a busy machine the default of 10 s is easily missed."""
    flags = {"lease-duration": "30s", "renew-deadline": "25s", "retry-period": "4s"}
    return {"extraArgs": [{"name": f"leader-elect-{name}", "value": value} for name, value in flags.items()]}


OVERRIDES = {
    "ClusterConfiguration": {
        "networking": {"podSubnet": "10.244.0.0/16"},
        "controllerManager": _patient_leader(),
        "scheduler": _patient_leader(),
    },
    "KubeletConfiguration": {
        # There is no registry, so a collected image is gone for good.
        "imageGCHighThresholdPercent": 100,
        # The disk and the swap are the real machine's.
        "evictionHard": {"nodefs.available": "0%", "imagefs.available": "0%"},
        "failSwapOn": False,
    },
    "KubeProxyConfiguration": {
        # Never drop this: the pod is privileged, and would write the real machine's conntrack settings.
        "conntrack": {"maxPerCore": 0},
    },
}
