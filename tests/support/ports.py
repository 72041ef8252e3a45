"""Ports for servers that cannot pick their own."""

import socket


def free_port():
    """Left in TIME_WAIT, so that no test beside this one is handed it, while a server can bind it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        with socket.create_connection(address):
            listener.accept()[0].close()
        return address[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
