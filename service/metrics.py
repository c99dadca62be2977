"""What Prometheus is told. Every label comes from a short fixed list."""

from typing import Literal, get_args

from prometheus_client import Counter, Gauge, Histogram

from tracker.results import State

type Transport = Literal["http", "still", "video", "websocket", "webrtc", "rtsp"]
type StreamKind = Literal["websocket", "events", "webrtc", "rtsp"]

_frames = Counter("steadyface_frames", "Frames that gave a result.", ["transport"])
_dropped = Counter("steadyface_dropped_frames", "Frames shed under load.", ["transport"])
_faces = Counter("steadyface_faces", "Faces in results.", ["state"])
_streams = Gauge("steadyface_streams", "Open streams.", ["kind"])

# Looked up once, since finding a label costs more than counting.
FRAMES = {transport: _frames.labels(transport) for transport in get_args(Transport.__value__)}
DROPPED = {transport: _dropped.labels(transport) for transport in get_args(Transport.__value__)}
FACES = {state: _faces.labels(state) for state in get_args(State.__value__)}
STREAMS = {kind: _streams.labels(kind) for kind in get_args(StreamKind.__value__)}

FRAME_SECONDS = Histogram(
    "steadyface_frame_seconds",
    "From a frame's arrival to its result, waiting included.",
    buckets=(0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5),
)
PROBLEMS = Counter("steadyface_problems", "Errors told to callers.", ["status"])
ADOPTIONS = Counter("steadyface_adoptions", "Sessions taken over from Redis.")
SESSIONS = Gauge("steadyface_sessions", "Sessions in this process.")
WAITING = Gauge("steadyface_waiting_frames", "Frames that wait or are being tracked.")
BUFFERED = Gauge("steadyface_buffered_bytes", "Bodies and messages held in memory.")
TASKS = Gauge("steadyface_tasks", "Tasks on the event loop.")
REDIS_UP = Gauge("steadyface_redis_up", "1 while Redis answers.")
