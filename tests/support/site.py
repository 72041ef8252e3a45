"""A real HTTP server on loopback, whose pages each test supplies."""

import contextlib
import itertools
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

HEAD = """<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<script>
// What the page heard. `on` lets only trusted events through.
window.heard = [];
window.$ = selector => document.querySelector(selector);
window.hear = text => void heard.push(text);
window.on = (target, type, listener) => (typeof target === 'string' ? $(target) : target)
  .addEventListener(type, event => event.isTrusted && listener(event));
window.later = ms => fetch('/delay?ms=' + ms);
</script>
"""


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes
    client_port: int


@dataclass
class Reply:
    body: bytes | str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    unfinished: bool = False
    """Sends the body, then holds the connection open until the server stops."""
    pieces: tuple = ()
    """Follow the body, each after 200 ms."""


class Server(ThreadingHTTPServer):
    request_queue_size = 128


class Site:
    """Answers on 127.0.0.1 (`url`) and, as another site, on localhost (`other_url`).

    `/delay?ms=N` answers after N ms, and `/hang` never does.
    """

    def __init__(self, keep_alive=False):
        self.requests = []
        self.fallback = lambda _: Reply("Not found", 404)
        self._routes = {"/delay": self._delay, "/hang": self._hang}
        self._numbers = itertools.count(1)
        self._stopped = threading.Event()
        self._server = Server(("127.0.0.1", 0), self._handler(keep_alive))
        self.port = self._server.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.other_url = f"http://localhost:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def page(self, html, path=None, *, other_site=False, headers=None):
        """Serves `html` after `HEAD`, and returns its URL."""
        path = path or f"/page{next(self._numbers)}"
        self.route(path, Reply(HEAD + html, headers=headers or {}))
        return (self.other_url if other_site else self.url) + path

    def route(self, path, reply):
        """`reply` is a `Reply`, or a function from a `Request` to one. Returns the URL."""
        self._routes[path] = reply if callable(reply) else lambda _: reply
        return self.url + path

    def requests_to(self, path):
        return [request for request in self.requests if request.path == path]

    def pause(self, milliseconds):
        """Makes the route that calls it slow."""
        self._stopped.wait(milliseconds / 1000)

    def stop(self):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def _delay(self, request):
        self.pause(int(request.query["ms"][0]))
        return Reply("{}")

    def _hang(self, _):
        self._stopped.wait()
        return Reply()

    def _handler(self, keep_alive):
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1" if keep_alive else "HTTP/1.0"
            disable_nagle_algorithm = True

            def answer(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(
                    self.command,
                    url.path,
                    parse_qs(url.query),
                    headers,
                    body,
                    self.client_address[1],
                )
                site.requests.append(request)
                reply = site._routes.get(url.path, site.fallback)(request)
                with contextlib.suppress(ConnectionError):
                    self.send(reply)

            def send(self, reply):
                body = reply.body if isinstance(reply.body, bytes) else reply.body.encode()
                self.send_response(reply.status)
                length = {} if reply.unfinished or reply.pieces else {"Content-Length": len(body)}
                defaults = {"Content-Type": "text/html; charset=utf-8", **length}
                for name, value in (defaults | reply.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)
                for piece in reply.pieces:
                    site.pause(200)
                    self.wfile.write(piece.encode())
                if reply.unfinished:
                    site._stopped.wait()

            do_GET = do_POST = answer

            def log_message(self, *_):
                pass

        return Handler
