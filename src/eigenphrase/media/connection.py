"""Opening a camera's address through FFmpeg, and saying why when that fails."""

import socket
import ssl
import threading
from concurrent.futures import Future
from contextlib import suppress
from urllib.parse import urlsplit

import av
import av.logging
import certifi
from av.container import InputContainer

from eigenphrase.errors import InputError
from eigenphrase.media.addresses import Address
from eigenphrase.media.formats import has_photo_extension
from eigenphrase.media.playlists import PlaylistFetcher, distrust
from eigenphrase.media.video import video_stream

_TLS_PORTS = {"https": 443, "rtsps": 322, "rtmps": 443}
_PLAYLISTS = {"hls", "dash"}


def connect(address: Address, timeout: float) -> InputContainer:
    """The open container. `timeout` also limits each later read, in seconds."""
    # FFmpeg takes an address that ends like a photo's name for a pattern of numbered files, and fetches
    # those without our options. An empty fragment hides the ending, and is not sent.
    is_photo = address.target.startswith("http") and has_photo_extension(address.target)
    is_checked = address.target.startswith("https:") and not address.insecure
    fetcher = None

    def opened(target: str, kind: str | None, options: dict[str, str]) -> InputContainer:
        return av.open(
            target,
            "r",
            kind,
            container_options=options,
            metadata_errors="replace",
            timeout=timeout,
            io_open=fetcher,
        )

    try:
        with av.logging.Capture():  # FFmpeg's log lines quote the address, password and all
            # A playlist is stopped once it is recognised, before FFmpeg asks for anything that it lists.
            allowed = {"format_whitelist": ",".join(av.formats_available - _PLAYLISTS)} if is_checked else {}
            try:
                container = opened(
                    address.target + "#" * is_photo, address.device, _options(address) | allowed
                )
            except av.ArgumentError:
                if not is_checked:
                    raise
                fetcher = PlaylistFetcher(address.target, trusted_certificates(), timeout)
                container = opened(fetcher.playlist, "hls", _options(address) | {"http_persistent": "0"})
                fetcher.is_playing = True
    except av.FFmpegError as error:
        reason = (fetcher and fetcher.fault) or _reason(error, address, timeout)
    except ValueError:
        reason = "this build of PyAV cannot read it"
    else:
        video_stream(container, address.name)
        return container
    # Raised out here, so that FFmpeg's exception, which holds the address, is not chained to it.
    raise InputError(f"cannot open {address.name}: {reason}")


def connect_soon(address: Address, timeout: float) -> Future[InputContainer]:
    """`connect` on a thread: Ctrl-C cannot interrupt FFmpeg, but it can interrupt a wait for this."""
    opened: Future[InputContainer] = Future()

    def run() -> None:
        try:
            opened.set_result(connect(address, timeout))
        except Exception as error:
            opened.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return opened


def is_snapshot(container: InputContainer) -> bool:
    """Whether the address gave a picture file, as a camera's snapshot address does."""
    return container.format.name == "image2" or container.format.name.endswith("_pipe")


def is_recording(container: InputContainer) -> bool:
    if container.format.name in ("hls", "rtsp"):
        return bool(container.duration)
    return container.format.name != "mpjpeg" and not is_snapshot(container) and (container.size or 0) > 0


def trusted_certificates() -> str:
    """The file of certificate authorities: `SSL_CERT_FILE`, or the system's, or else Mozilla's."""
    return ssl.get_default_verify_paths().cafile or certifi.where()


def _options(address: Address) -> dict[str, str]:
    if address.device:
        # AVFoundation's default of 29.97 frames a second is refused by most cameras.
        return {"framerate": "30"} if address.device == "avfoundation" else {}
    return {
        "rtsp_flags": "prefer_tcp",
        "analyzeduration": "500000",
        "tls_verify": "0" if address.insecure else "1",
        "ca_file": trusted_certificates(),
    }


def _reason(error: av.FFmpegError, address: Address, timeout: float) -> str:
    if isinstance(error, av.ExitError):
        return f"no answer in {timeout:g} seconds"
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return "it refuses the user name or password"
    if isinstance(error, av.InvalidDataError):
        return "what it sends is no video"
    if isinstance(error, FileNotFoundError):
        return "no such camera"
    return _certificate_fault(address, timeout) or str(error.strerror).lower()


def _certificate_fault(address: Address, timeout: float) -> str | None:
    """FFmpeg reports a bad certificate as a mere I/O error. A bare handshake, with no password, says more."""
    with suppress(OSError, ValueError):
        url = urlsplit(address.target)
        if address.insecure or url.scheme not in _TLS_PORTS:
            return None
        context = ssl.create_default_context(cafile=trusted_certificates())
        with socket.create_connection((url.hostname, url.port or _TLS_PORTS[url.scheme]), timeout) as plain:
            try:
                context.wrap_socket(plain, server_hostname=url.hostname).close()
            except ssl.SSLCertVerificationError as error:
                return distrust(error)
    return None
