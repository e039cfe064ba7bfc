"""Policy servers on loopback, each in a thread."""

import contextlib
import threading

import msgpack
import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from ogam.policy.remote import wire
from ogam.policy.remote.server import PolicyServer, claim_address


@contextlib.contextmanager
def running(policy, key="", port=0):
    with _in_thread(PolicyServer(policy, claim_address("127.0.0.1", port, key), key)) as server:
        yield server


@contextlib.contextmanager
def stock_openpi(answer=lambda _: wire.pack({"actions": np.full((10, 7), 0.01)})):
    """Its metadata is empty, and it replies once, with actions only. Yields its address and the requests."""
    requests = []

    def converse(connection):
        with contextlib.suppress(ConnectionClosed):
            connection.send(msgpack.packb({}))
            for data in connection:
                requests.append(wire.unpack(data))
                connection.send(answer(requests[-1]))

    with _in_thread(serve(converse, "127.0.0.1", 0, max_size=None)) as server:
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}", requests


@contextlib.contextmanager
def _in_thread(server):
    thread = threading.Thread(target=server.serve_forever)
    thread.start()
    try:
        yield server
    finally:
        server.shutdown()
        thread.join()
