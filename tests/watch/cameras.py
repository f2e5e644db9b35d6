"""A network camera on loopback, which speaks HTTP (MJPEG, MPEG-TS, snapshots, files), RTSP and TLS."""

import base64
import contextlib
import io
import re
import socketserver
import struct
import threading
import time
from fractions import Fraction

import av
import numpy as np

from tests.watch.clips import SIZE, door

PASSWORD = "hunter2"
RATE = 25
_LOGIN = base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
_SDP = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:track\r\n"


class Camera(socketserver.ThreadingTCPServer):
    """Shows `picture` until a test changes it. `hang_up` ends the connections that are open."""

    daemon_threads = True
    allow_reuse_address = True

    def __init__(self, port=0, tls=None):
        super().__init__(("127.0.0.1", port), _Handler)
        self.tls, self.is_frozen, self.requests = tls, False, []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.picture, self.recording, self.files = door("closed"), b"", {}
        self.line, self.sent, self.watchers = 0, 0, 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, kind="mjpeg", password=PASSWORD):
        scheme = ("rtsp" if kind == "rtsp" else "http") + ("s" if self.tls else "")
        return f"{scheme}://admin:{password}@127.0.0.1:{self.server_address[1]}/{kind}"

    def hang_up(self):
        self.line += 1

    def switch_off(self):
        self.shutdown()
        self.server_close()
        self.hang_up()

    def pictures(self):
        line = self.line
        while line == self.line:
            self.sent += 1
            yield self.picture
            time.sleep(1 / RATE)


class _Handler(socketserver.StreamRequestHandler):
    wbufsize = 0

    def handle(self):
        self.server.watchers += 1
        with contextlib.suppress(OSError, av.FFmpegError):
            while request := "".join(iter(lambda: self.rfile.readline().decode().lstrip("\r\n"), "")):
                self.server.requests.append(request.splitlines()[0])
                if not (self.rtsp if "RTSP/1.0" in request else self.http)(request):
                    break
        self.server.watchers -= 1

    def reply(self, *lines, body=b""):
        self.wfile.write("\r\n".join([*lines, "", ""]).encode() + body)

    def http(self, request):
        if _LOGIN not in request:
            self.reply("HTTP/1.0 401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"')
        elif body := self.server.files.get(request.split()[1]):
            if span := re.search(r"Range: bytes=(\d+)-(\d+)", request):
                body = body[int(span[1]) : int(span[2]) + 1]
            self.reply("HTTP/1.0 200 OK", f"Content-Length: {len(body)}", body=body)
        elif "/recording" in request:
            body = self.server.recording
            self.reply("HTTP/1.0 200 OK", f"Content-Length: {len(body)}", body=body)
        elif "/snapshot" in request:
            self.server.picture.save(file := io.BytesIO(), "PNG" if ".png" in request else "JPEG")
            length = [] if "unsized" in request else [f"Content-Length: {file.tell()}"]
            self.reply("HTTP/1.0 200 OK", *length, body=file.getvalue())
        elif "/mjpeg" in request:
            self.reply("HTTP/1.0 200 OK", "Content-Type: multipart/x-mixed-replace; boundary=frame")
            for picture in self.server.pictures():
                picture.save(jpeg := io.BytesIO(), "JPEG", quality=90)
                head = ["--frame", "Content-Type: image/jpeg", f"Content-Length: {jpeg.tell()}"]
                self.reply(*head, body=jpeg.getvalue() + b"\r\n")
        else:
            self.reply("HTTP/1.0 200 OK", "Content-Type: video/mp2t")
            options = {"flush_packets": "1", "max_interleave_delta": "100000"}
            with av.open(self.wfile, "w", "mpegts", container_options=options) as container:
                video = container.add_stream("libx264", rate=RATE)
                sound = container.add_stream("mp2", rate=48000, layout="mono") if "sound" in request else None
                for packet in self.h264(video):
                    if sound:
                        samples = np.zeros((1, 48000 // RATE), np.int16)
                        frame = av.AudioFrame.from_ndarray(samples, layout="mono")
                        frame.rate, frame.pts = 48000, packet.pts * samples.size
                        container.mux(sound.encode(frame))
                    if not self.server.is_frozen:
                        container.mux(packet)

    def rtsp(self, request):
        method, turn = request.split()[0], re.search(r"CSeq: \d+", request)[0]
        if _LOGIN not in request:
            self.reply("RTSP/1.0 401 Unauthorized", turn, 'WWW-Authenticate: Basic realm="camera"')
        elif method == "DESCRIBE":
            self.reply("RTSP/1.0 200 OK", turn, f"Content-Length: {len(_SDP)}", body=_SDP.encode())
        else:
            self.reply("RTSP/1.0 200 OK", turn, "Session: 1", "Transport: RTP/AVP/TCP;interleaved=0-1")
        if method != "PLAY":
            return True
        sequence = 0
        for packet in self.h264(av.CodecContext.create("libx264", "w")):
            units = re.split(b"\0{2,3}\1", bytes(packet))[1:]
            for place, unit in enumerate(units, 1):
                sequence += 1
                kind, stamp = 96 | 128 * (place == len(units)), packet.pts * 90000 // RATE
                rtp = struct.pack(">BBHII", 128, kind, sequence, stamp, 1) + unit
                self.wfile.write(struct.pack(">cBH", b"$", 0, len(rtp)) + rtp)
        return False

    def h264(self, encoder):
        (encoder.width, encoder.height), encoder.pix_fmt = SIZE, "yuv420p"
        encoder.time_base, encoder.options = Fraction(1, RATE), {"tune": "zerolatency", "g": "5"}
        for number, picture in enumerate(self.server.pictures()):
            frame = av.VideoFrame.from_ndarray(np.asarray(picture))
            frame.pts, frame.time_base = number, Fraction(1, RATE)
            yield from encoder.encode(frame)
