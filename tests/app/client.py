"""Asks the app what its page would."""

import csv
import html
import http.client
import io
import json
import re
from urllib.parse import urlsplit


class Refused(Exception):
    pass


class Client:
    def __init__(self, address, server=None):
        self.address, self.server, self._url = address, server, urlsplit(address)

    def request(self, path, body=None, headers=(), query=None):
        """The status, the content and the headers."""
        connection = http.client.HTTPConnection(self._url.netloc, timeout=300)
        target = f"{path}?{self._url.query if query is None else query}"
        connection.request("GET" if body is None else "POST", target, body, dict(headers))
        with connection.getresponse() as response:
            answer = response.status, response.read(), response.headers
        connection.close()
        return answer

    def __call__(self, action, **arguments):
        status, content, headers = self.request(f"/{action}", json.dumps(arguments))
        if status != 200:
            raise Refused(content.decode())
        if "csv" in headers["content-type"]:
            return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
        return json.loads(content)


def text_of(answer, part):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", answer["parts"][part])).split())


def tab_to(page, selector):
    page.locator(selector).first.wait_for()
    for _ in range(150):
        if page.locator(":focus").and_(page.locator(selector)).count():
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {selector}")
