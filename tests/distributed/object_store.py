"""As much of S3 as reading a bucket takes, and a Google store that is down, on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


class Bucket(BaseHTTPRequestHandler):
    def do_GET(self):
        url, objects = urlsplit(self.path), self.server.objects
        key = unquote(url.path).removeprefix("/bucket").lstrip("/")
        if not key:
            prefix = parse_qs(url.query).get("prefix", [""])[0]
            entry = "<Contents><Key>{}</Key><Size>{}</Size><LastModified>{}</LastModified></Contents>"
            keys = [key for key in sorted(objects) if key.startswith(prefix)]
            listing = "".join(
                entry.format(key, len(objects[key]), "2020-01-01T00:00:00.000Z") for key in keys
            )
            self.answer(200, f"<ListBucketResult>{listing}</ListBucketResult>".encode())
        elif key not in objects:
            self.answer(404, b"")
        elif self.command == "HEAD":
            self.answer(200, objects[key])
        else:
            self.server.on_read(key)
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            self.answer(206, objects[key][first : last + 1])

    do_HEAD = do_GET

    def answer(self, status, content):
        self.send_response(status)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


class Unavailable(Bucket):
    def do_GET(self):
        self.answer(503, b"")


@contextmanager
def _running(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server, f"scheme=http&endpoint_override=127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def serving(objects, on_read):
    """Yields the URL of the bucket's `photos` folder."""
    with _running(Bucket) as (server, options):
        server.objects, server.on_read = objects, on_read
        yield f"s3://user:secret@bucket/photos?region=test&{options}"


@contextmanager
def unavailable():
    """Yields a URL that is anonymous, so that the client looks for no credentials anywhere."""
    with _running(Unavailable) as (_, options):
        yield f"gs://anonymous@bucket/photos?{options}"
