"""A way to the real API server on which requests can be seen, refused or lost."""

import json
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bot.sandbox.kube.servers import write_kubeconfig


@dataclass
class Call:
    method: str
    path: str
    token: str
    body: dict | None


def refusal(status, message, cause=None):
    return status, {"kind": "Status", "message": message, "details": {"causes": [{"reason": cause}] if cause else []}}


class Proxy:
    """`intercept(call)` returns a `refusal`, or None to let the call through."""

    def __init__(self, cluster, directory):
        self.calls = []
        self.intercept = lambda call: None
        self._watches = []
        proxy, trust = self, ssl.create_default_context(cadata=cluster.ca_pem)

        class Handler(BaseHTTPRequestHandler):
            def relay(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                token = self.headers.get("Authorization", "").removeprefix("Bearer ")
                proxy.calls.append(call := Call(self.command, self.path, token, json.loads(body or "null")))
                if refused := proxy.intercept(call):
                    return self.answer(refused[0], [json.dumps(refused[1]).encode()])
                upstream = HTTPSConnection(cluster.url.removeprefix("https://"), context=trust)
                headers = {"Authorization": f"Bearer {cluster.token}", "Content-Type": self.headers["Content-Type"]}
                upstream.request(self.command, self.path, body, headers)
                if "watch=" in self.path:
                    proxy._watches.append(upstream.sock)
                response = upstream.getresponse()
                self.answer(response.status, iter(response.read1, b""))
                return upstream.close()

            def answer(self, status, chunks):
                with suppress(OSError, HTTPException):
                    self.wfile.write(
                        b"HTTP/1.1 %d -\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n" % status
                    )
                    for chunk in chunks:
                        self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                    self.wfile.write(b"0\r\n\r\n")

            do_GET = do_POST = do_PATCH = do_DELETE = relay

        class Server(ThreadingHTTPServer):
            request_queue_size = 64

        self._server = Server(("127.0.0.1", 0), Handler)
        self._file = directory / "proxied.yaml"
        self.kubeconfig = self.sign_in({"token": "first"})

    def sign_in(self, user):
        return write_kubeconfig(self._file, {"server": f"http://127.0.0.1:{self._server.server_port}"}, user)

    def cut_watches(self):
        while self._watches:
            with suppress(OSError):
                self._watches.pop().shutdown(2)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self.cut_watches()
        self._server.server_close()
