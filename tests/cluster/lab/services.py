"""services FILES STATE HOST...: the servers on the switch. The lab runs this in the switch's network namespace."""

import sys
import threading
from collections import UserDict
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.metadata import MetadataServer

from . import network
from .balancer import Balancer


class Instances(UserDict):
    """By address. Its values are the hosts' numbers, and a look gives the machine that has the number now."""

    def __init__(self, state, numbers):
        super().__init__({network.address(number): number for number in numbers})
        self._state = Path(state)

    def __getitem__(self, address):
        return network.instance(self._state, self.data[address])


def main(files, state, *hosts):
    numbers = dict(enumerate(hosts, start=1))
    instances = Instances(state, numbers)
    backends = [network.address(number) for number, host in numbers.items() if network.is_control_plane(host)]

    handler = partial(SimpleHTTPRequestHandler, directory=files)
    mirror = ThreadingHTTPServer((network.SWITCH, network.FILES_PORT), handler)
    threading.Thread(target=mirror.serve_forever, daemon=True).start()
    balancer = Balancer(network.SWITCH, network.API_PORT, backends)
    with MetadataServer(instances, host=network.SWITCH, port=network.METADATA_PORT):
        print("ready", flush=True)
        balancer.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
