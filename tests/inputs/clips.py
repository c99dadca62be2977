"""Short videos of one face, saved in the ways that cameras and programs really save video."""

from fractions import Fraction

import av
import numpy as np

from tests.samples import CARPHONE, frames_of

FRAMES = frames_of(CARPHONE)[:12]


def write_video(
    path,
    frames=FRAMES,
    times_ms=None,
    *,
    codec=("libx264", {"qp": "0"}),
    shown=(0, False),
    options=None,
    **settings,
):
    """25 frames a second, unless times are given. `settings` are the encoder's attributes."""
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec[0], 25, codec[1])
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        stream.cctx.time_base = Fraction(1, 1000 if times_ms else 25)
        for name, value in ({"pix_fmt": "yuv420p"} | settings).items():
            setattr(stream.cctx, name, value)
        stream.set_display_rotation(shown[0], hflip=shown[1])
        for frame, ticks in zip(frames, times_ms or range(len(frames)), strict=True):
            layout = "bgr24" if frame.dtype == np.uint8 else "bgr48le"
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), layout)
            picture.pts = ticks
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


def write_song(path, cover_jpeg):
    with av.open(path, "w") as container:
        sound, cover = container.add_stream("mp3", 44100), container.add_stream("mjpeg")
        cover.cctx.width, cover.cctx.height, cover.cctx.pix_fmt = 176, 144, "yuvj420p"
        picture = av.Packet(cover_jpeg)
        picture.stream, picture.pts = cover, 0
        container.mux(picture)
        silence = av.AudioFrame.from_ndarray(np.zeros((2, 44100), np.float32), "fltp")
        silence.sample_rate = 44100
        container.mux(sound.encode(silence) + sound.encode())
    return path


def as_hlg(bgr):
    """An ordinary frame in 16-bit HLG with BT.2020's primaries, by BT.2087, BT.2100 and BT.2408."""
    to_2020 = [[0.8956, 0.0880, 0.0164], [0.0114, 0.9195, 0.0691], [0.0433, 0.3293, 0.6274]]
    light = (bgr / 255) ** 2.4 @ np.transpose(to_2020) * 203 / 1000 + 1e-9
    scene = light * (light @ [0.0593, 0.6780, 0.2627])[..., None] ** (1 / 1.2 - 1)
    bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return (np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright) * 65535).astype(np.uint16)
