"""Start or stop a lab by hand. Its hosts outlive this command; `Lab.attach` reaches them."""

import argparse
import sys

from tests.support.kubernetes import Unavailable

from .lab import DEFAULT_FOLDER, HOSTS, Lab


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.cluster.lab", description=__doc__)
    parser.add_argument("action", choices=("up", "down"))
    parser.add_argument("hosts", nargs="*", default=HOSTS, help="those named cp* can be control planes")
    parser.add_argument("--folder", default=DEFAULT_FOLDER)
    args = parser.parse_args()

    lab = Lab(args.folder, args.hosts)
    if args.action == "down":
        lab.down()
    elif lab.running():
        sys.exit(f"A lab is already up in {lab.folder}; take it down first.")
    else:
        lab.up()
        print(f"ssh -F {lab.ssh.config} {lab.hosts[0]}")


if __name__ == "__main__":
    try:
        main()
    except (Unavailable, ValueError) as error:
        sys.exit(str(error))
