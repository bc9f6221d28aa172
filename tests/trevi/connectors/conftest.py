import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Site:
    """A web server on loopback. `answer(headers, body)` gives (status, headers, body)."""

    def __init__(self):
        self.requests, self.port = [], 0
        self.answer = lambda headers, body: (204, {}, b"")
        self.start()

    def start(self):
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, headers, content = site.answer(self.headers, body)
                site.requests.append((status, self.headers, body))
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(content)

            def do_GET(self):
                self.do_POST()

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.port = self.server.server_port
        self.url = f"http://127.0.0.1:{self.port}/wire"
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()

    def taken(self):
        return [json.loads(body) for status, _, body in self.requests if status < 300]


@pytest.fixture
def site():
    yield (site := Site())
    site.stop()
