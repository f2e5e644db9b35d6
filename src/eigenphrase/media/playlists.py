"""HLS over https. FFmpeg would check the certificate of the first request only, so all are made from here."""

import io
import logging
import ssl
from collections.abc import Mapping
from http.client import HTTPException
from urllib import request
from urllib.parse import unquote, urlsplit

_LARGEST = 256 << 20
"""Bytes in a playlist or a segment."""

log = logging.getLogger(__name__)


class PlaylistFetcher:
    """PyAV's `io_open`. It speaks https alone, and gives a login to no host but the one that it came with."""

    def __init__(self, address: str, certificates: str, timeout: float) -> None:
        self._logins = request.HTTPPasswordMgrWithDefaultRealm()
        self._opener, self._timeout = request.OpenerDirector(), timeout
        for handler in (
            request.ProxyHandler(),
            request.HTTPSHandler(context=ssl.create_default_context(cafile=certificates)),
            request.HTTPBasicAuthHandler(self._logins),
            request.HTTPDigestAuthHandler(self._logins),
            request.HTTPCookieProcessor(),
            request.HTTPRedirectHandler(),
            request.HTTPErrorProcessor(),
            request.HTTPDefaultErrorHandler(),
            request.UnknownHandler(),
        ):
            self._opener.add_handler(handler)
        self.fault: str | None = None
        """Why a request has failed, in words that are safe to show."""
        self.is_playing = False
        """From then on, nobody else reports the `fault`."""
        self.playlist = self._get(address, {})[0]
        """The address to open, after any redirect, since segments are relative to it."""

    def __call__(self, url: str, _flags: int, options: Mapping[str, str]) -> io.BytesIO:
        is_part = "end_offset" in options
        headers = {"Range": f"bytes={options['offset']}-{int(options['end_offset']) - 1}"} if is_part else {}
        return io.BytesIO(self._get(url, headers)[1])

    def _get(self, url: str, headers: dict[str, str]) -> tuple[str, bytes]:
        """Where `url` leads, and what is there. Nothing if that fails: PyAV would print an exception."""
        if not url.startswith("https:"):
            self._fail("its segments are encrypted or not on https, and can be read only with `insecure`")
            return url, b""
        try:
            url = self._without_login(url)
            with self._opener.open(request.Request(url, headers=headers), timeout=self._timeout) as reply:
                return reply.url, reply.read(_LARGEST)
        except (OSError, HTTPException, ValueError) as error:
            if isinstance(cause := getattr(error, "reason", None), ssl.SSLCertVerificationError):
                self._fail(distrust(cause))
            return url, b""

    def _without_login(self, url: str) -> str:
        parts = urlsplit(url)
        host = parts.netloc.rpartition("@")[2]
        if parts.username is not None:
            login = unquote(parts.username), unquote(parts.password or "")
            self._logins.add_password(None, f"https://{host}/", *login)
        return parts._replace(netloc=host).geturl()

    def _fail(self, fault: str) -> None:
        if self.is_playing and fault != self.fault:
            log.warning("skipping part of a stream: %s", fault)
        self.fault = fault


def distrust(error: ssl.SSLCertVerificationError) -> str:
    return (
        f"its certificate is not trusted ({error.verify_message.rstrip('.').lower()}): "
        "name the certificate in SSL_CERT_FILE, or accept any with `insecure`"
    )
