"""Every stand-in program on a test host. It hands its call to the test, and ends as it is told to.

It starts hundreds of times in a test, so it imports only what is built in.
"""

import _socket
import marshal
import os
import sys


def main(program, version):
    with open("/opt/test/address") as file:
        host, port = file.read().split()
    args = sys.argv[1:]
    piped = any(word == "-" or word.endswith("=-") or word == "-f-" for word in args)
    stdin = sys.stdin.read() if piped else ""
    connection = _socket.socket()
    connection.connect(("127.0.0.1", int(port)))
    connection.sendall(marshal.dumps((host, program, version, args, stdin)))
    answer = marshal.loads(b"".join(iter(lambda: connection.recv(65536), b"")))
    if isinstance(answer, list):
        if piped:
            copy = os.memfd_create("stdin")
            os.write(copy, stdin.encode())
            os.lseek(copy, 0, os.SEEK_SET)
            os.dup2(copy, 0)
        os.execv(f"/opt/test/{program}", [program, *args, *answer])
    code, output = answer
    print(output, file=sys.stderr if code else sys.stdout)
    sys.exit(code)
