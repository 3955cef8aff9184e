"""What the controller asks of a host, and what it gets back."""

from __future__ import annotations

from typing import TypedDict

from .._core.names import Ec2Names
from .lock import Holder
from .proc import Process


class StockUnit(TypedDict):
    """A unit's text that stands in on a host without one, if the file `sign` is there or is empty."""

    text: str
    sign: str


class Probe(TypedDict):
    """What the installers want read: `files` whole, `landmarks` for whether they exist, `certificates` for a name.

    `dated` are patterns of certificates and kubeconfigs. If there are any, their dates and the kubelet's are read.
    `supervisors` are the programs that run a kubelet themselves. A pattern may start with the {PROGRAM} of one, which
    stands for its data folder.
    """

    stock_units: list[StockUnit]
    files: list[str]
    landmarks: list[str]
    certificates: list[str]
    dated: list[str]
    supervisors: list[str]


class FileCopy(TypedDict):
    """`text` has placeholders for secrets, and `digest` is of the real text."""

    text: str
    digest: str
    mode: int


class Certificate(TypedDict, total=False):
    """Has the node's `name`, or the `error` that hides it."""

    file: str
    name: str
    error: str
    damaged: bool


class Component(TypedDict):
    """A static pod. It is `stale` with older credentials than its files have, and `expired` by what it serves."""

    running: bool
    stale: bool
    expired: bool


class Dates(TypedDict, total=False):
    """A certificate's `start` and `end` in seconds since 1970, or the `error` that hides them."""

    start: int
    end: int
    error: str


class SupervisorUnit(TypedDict):
    """A program that runs the kubelet itself, and the unit that starts it."""

    program: str
    unit: str
    running: bool


class Snapshot(TypedDict, total=False):
    """Empty for a host that could not be read."""

    hostname: str
    machine_id: str
    address: str
    addresses: list[str]
    machine: str
    rpm: bool
    cgroup_v1: bool
    unit: str
    supervisor: SupervisorUnit | None
    data_dirs: dict[str, str]
    apiserver: str
    etcd_strays: list[str]
    certificate: Certificate | None
    dates: dict[str, Dates]
    has_kubeconfig: bool
    process: Process | None
    lock: Holder | None
    present: list[str]
    tools: dict[str, dict[str, str]]
    rename_record: str | None
    files: dict[str, FileCopy]
    unreadable: dict[str, str]
    ec2: Ec2Names | None
    account: str
    ec2_error: str
    endpoint_in_use: bool
    cluster_version: str
    components: dict[str, Component]
