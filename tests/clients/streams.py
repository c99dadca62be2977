"""Driving a `FaceStream` in a page."""

import numpy as np

from tests.clients.scenes import STEP_PX

_PREPARE = """async ({ url, file }) => {
  ({ FaceStream: window.FaceStream } = await import(`${url}/static/steadyface.js`));
  window.video = document.body.appendChild(document.createElement("video"));
  Object.assign(video, { muted: true, loop: true });
  if (file) video.src = file;
  else video.srcObject = await navigator.mediaDevices.getUserMedia({ video: true });
  await video.play();
}"""

_START = """(settings) => {
  window.stream = new FaceStream(video, settings);
  window.states = [];
  stream.addEventListener("status", ({ detail }) => states.push(detail.state));
}"""

# For each tracked frame of a busy page: where its marker is, and where its result's points are.
_COLLECT = """(count) => new Promise((resolve, reject) => {
  const rows = [];
  const hog = setInterval(() => {
    for (const end = performance.now() + 90 * Math.random(); performance.now() < end; );
  }, 100);
  // A machine that is this slow is busy enough by itself.
  setTimeout(() => { clearInterval(hog); count = 12; }, 10000);
  setTimeout(() => reject(new Error(`only ${rows.length} frames came`)), 120000);
  const pen = new OffscreenCanvas(200, 8).getContext("2d", { willReadFrequently: true });
  stream.addEventListener("frame", function keep({ detail: { result, image } }) {
    const points = result.faces[0]?.landmarks;
    if (!points) return;
    pen.drawImage(image, 0, 0);
    const marker = pen.getImageData(0, 4, 200, 1).data.filter((x, at) => at % 4 === 1 && x > 128);
    if (rows.push([marker.length, points.reduce((sum, [x]) => sum + x, 0) / 68]) < count) return;
    stream.removeEventListener("frame", keep);
    clearInterval(hog);
    resolve(rows);
  });
})"""

# With no filter and no memory of the skin, the points of a frame depend on that frame alone.
EXACT = {"method": "sdm", "smoothing": 0}


def prepare(page, server, file=None):
    """Imports the module, and plays the camera or a file in `video`."""
    page.evaluate(_PREPARE, {"url": server.url, "file": file})
    return page


def start(page, server, file=None, **settings):
    """Also starts `stream`, whose states so far are in `states`."""
    prepare(page, server, file).evaluate(_START, settings)
    return page


def await_state(page, state):
    """Gives the transport, and the error's status and message."""
    return page.wait_for_function(
        """(wanted) => {
          const { state, transport, error } = stream.status;
          return state === wanted && { transport, status: error?.status, message: error?.message };
        }""",
        arg=state,
        polling=20,
    ).json_value()


def count_misplaced(page, count=60):
    """Of results of `numbered_face`, how many came with a frame that is not their own."""
    markers, centres = np.transpose(page.evaluate(_COLLECT, count))
    assert np.ptp(markers) >= 2 * STEP_PX
    offsets = centres - markers
    return np.count_nonzero(np.abs(offsets - np.median(offsets)) > STEP_PX / 2)
