"""Cameras and message servers on 127.0.0.1, each on a port that it opened itself."""

import io
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av


def until(condition, seconds=180):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.05)
    return found


@contextmanager
def http_server(answer):
    """`answer(request)` serves each one. Yields the host and port, and the requests so far, each with its `body`."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            requests.append(self)
            with suppress(ConnectionError):
                answer(self)

        do_POST = do_GET

        def begin(self, status=200, **headers):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def send_mjpeg(request, pictures, seconds_apart=0.0):
    request.begin(Content_Type="multipart/x-mixed-replace; boundary=frame")
    for picture in pictures:
        picture.save(jpeg := io.BytesIO(), "JPEG", quality=90)
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}\r\n\r\n"
        request.wfile.write(head.encode() + jpeg.getvalue() + b"\r\n")
        time.sleep(seconds_apart)


def encode(container, pictures, rate, paced=False):
    stream, began = None, time.monotonic()
    for number, picture in enumerate(pictures):
        if stream is None:
            stream = container.add_stream(
                "libx264", rate, {"preset": "ultrafast", "tune": "zerolatency", "g": str(rate)}
            )
            stream.width, stream.height = picture.size
        frame = av.VideoFrame.from_image(picture)
        frame.pts, frame.time_base = number, Fraction(1, rate)
        container.mux(stream.encode(frame))
        time.sleep(max(began + number / rate - time.monotonic(), 0) * paced)
    container.mux(stream.encode(None))


class RtspServer:
    """mediamtx, with every protocol off but RTSP over TCP. Reading needs the password."""

    def __init__(self, folder, password):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._folder, self._process = folder, None
        (folder / "mediamtx.yml").write_text(
            f"""
rtspAddress: 127.0.0.1:{self.port}
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
api: false
metrics: false
pprof: false
playback: false
authInternalUsers:
- {{user: any, permissions: [{{action: publish}}]}}
- {{user: farmer, pass: "{password}", permissions: [{{action: read}}]}}
paths:
  lane:
"""
        )

    def start(self):
        log = self._folder / "mediamtx.log"
        with log.open("w") as file:
            self._process = subprocess.Popen(["mediamtx", "mediamtx.yml"], cwd=self._folder, stdout=file, stderr=file)
        until(lambda: f"127.0.0.1:{self.port}" in log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, log.read_text()

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def film(self, pictures, rate):
        """In real time and in the background, until the pictures or the server end."""

        def publish():
            address = f"rtsp://127.0.0.1:{self.port}/lane"
            with suppress(av.FFmpegError), av.open(address, "w", "rtsp", {"rtsp_transport": "tcp"}) as container:
                encode(container, pictures, rate, paced=True)

        threading.Thread(target=publish, daemon=True).start()
