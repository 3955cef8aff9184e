"""services FILES HOST...: the servers on the switch. The lab runs this in the switch's network namespace."""

import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.support.metadata import MetadataServer

from . import network
from .balancer import Balancer


def main(files, *hosts):
    numbers = dict(enumerate(hosts, start=1))
    instances = {network.address(number): network.instance(number) for number in numbers}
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
