"""Face Mesh as a command: a video file in, JSON Lines out."""

import sys
from typing import cast

import cv2
import orjson

from benchmarks.load.footage import Image
from benchmarks.peers.face_mesh import Mesh

if __name__ == "__main__":
    capture, mesh = cv2.VideoCapture(sys.argv[1]), Mesh(max_faces=1)
    while (frame := capture.read()[1]) is not None:
        document = mesh.document(cast(Image, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)))
        sys.stdout.buffer.write(orjson.dumps(document) + b"\n")
