"""What several workflows ask of etcd. These run on a control plane that stays."""

from __future__ import annotations

from ...module_utils._core.results import Result
from ...module_utils._kubeadm import backup
from ...module_utils._kubeadm.backup import Backup
from ...module_utils._kubeadm.etcd import Member, MemberQuery, leaving_members, list_members
from .._edit import yaml_files
from .._engine.context import Context
from .._engine.step import Effect, Place, step
from .._model.cluster import Cluster
from .guard import hosts


def stacked_etcd(cluster: Cluster) -> bool:
    """Whether kubeadm runs etcd on the control planes."""
    text = cluster.part("kubeadm_config") or ""
    config = yaml_files.document(text, "the ConfigMap kubeadm-config", "ClusterConfiguration")
    return not yaml_files.dig(config, "etcd", "external")


def kubeadm_runs_etcd(cluster: Cluster) -> bool:
    """For when no host shows that the cluster is kubeadm's at all."""
    return bool(cluster.part("kubeadm_config")) and stacked_etcd(cluster)


def _backup(context: Context) -> Backup:
    return Backup(folder=context.settings.snapshot_dir, keep=context.settings.snapshots, reason=context.work)


def _told(context: Context, answer: Result) -> Result:
    if "snapshot" in answer:
        context.runner.show(f"Saved a snapshot of etcd on {context.delegate or context.name}: {answer['snapshot']}")
    return {"changed": bool(answer.get("changed"))}


def save_snapshot(context: Context) -> Result:
    return _told(context, context.machine.run(backup.save, _backup(context)))


def members(context: Context) -> list[Member]:
    return list(context.machine.run(list_members)["members"])


@step("etcd.note_members", Place.DELEGATE, Effect.SAFEGUARDS)
def note_members(context: Context) -> hosts.NotedMembers:
    return {"ids": [member["ID"] for member in members(context)]}


def check_member(context: Context, query: MemberQuery) -> None:
    """Make sure that a live member could go."""
    leaving_members(members(context), query, dead=False)


def remove_member(context: Context, route: str | None, query: MemberQuery, dead: bool = False) -> Result:
    return _told(context, hosts.remove_member(context, route, query, _backup(context), dead))
