"""The command line of nodename-boot."""

from __future__ import annotations

import argparse
import gc
import os
import random
import signal
import sys
import time
from typing import Callable, Iterator, Sequence

from ...module_utils._core.errors import NodenameError
from .log import complain
from .name import name_host

_FIRST_PAUSE, _LONGEST_PAUSE = 2.0, 60.0


def _folder(text: str) -> str:
    if not os.path.isdir(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder")
    if os.path.realpath(text) == "/" and text != "/":
        raise argparse.ArgumentTypeError(f"{text!r} is the real root. Write it as /")
    return os.path.realpath(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nodename-boot",
        description="Name this instance's Kubernetes node, and join it to its cluster.",
        epilog="The settings are in /etc/nodename/boot.yml and /etc/nodename/boot.d/*.yml.",
    )
    commands = parser.add_subparsers(dest="command", required=True)
    name = commands.add_parser("name", help="write the node name into the host's files")
    join = commands.add_parser("join", help="name the host, and join the cluster in nodename_join_parameter")
    fetch = commands.add_parser(
        "fetch", help="install Kubernetes' programs at kube_version, as the playbook image does"
    )
    for each in (parser, name, join, fetch):
        default = "/" if each is parser else argparse.SUPPRESS
        each.add_argument("--root", type=_folder, default=default, metavar="DIR", help="a folder to treat as the host")
    join.add_argument(
        "--unattended", action="store_true", help="try until it works, and only name a host that has no parameter set"
    )
    return parser


def pauses() -> Iterator[float]:
    """They double, and vary so that the instances of a group do not ask in step."""
    pause = _FIRST_PAUSE
    while True:
        yield pause * random.uniform(0.75, 1)
        pause = min(2 * pause, _LONGEST_PAUSE)


def _failure(work: Callable[[], object]) -> str:
    try:
        work()
    except NodenameError as error:
        return str(error)
    except OSError as error:
        return f"cannot use the disk: {error}. Run nodename-boot as root, and make room."
    return ""


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    unattended = getattr(args, "unattended", False)

    def work() -> None:
        """Every boot waits for `name`, so that loads nothing of the others."""
        if args.command == "name":
            name_host(args.root)
        elif args.command == "fetch":
            from .programs import fetch_for_image

            fetch_for_image(args.root)
        else:
            from .join import join_host

            join_host(args.root, required=not unattended)

    waits = pauses()
    while failure := _failure(work):
        if not unattended:
            complain(failure)
            return 1
        pause = next(waits)
        complain(f"{failure} Trying again in {pause:.0f} s.")
        time.sleep(pause)
    return 0


def start() -> None:
    """A shutdown unwinds as Ctrl-C does, so that no token is left behind."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        gc.freeze()  # or Python would search all its objects for garbage before it exits
