// The video's recent frames, kept until their results come.

const MAX_KEPT = 30;
const MAX_SIDE_PX = 1280;

/** The size at which the video's frames are kept and sent. */
export function sendingSize({ videoWidth, videoHeight }) {
  const scale = Math.min(1, MAX_SIDE_PX / Math.max(videoWidth, videoHeight));
  return [Math.round(videoWidth * scale), Math.round(videoHeight * scale)];
}

export function paint(canvas, source, [width, height] = [source.width, source.height]) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d", { alpha: false }).drawImage(source, 0, 0, width, height);
}

/** Until `signal` aborts, calls `onShown` for each new frame of the video. */
export function watchFrames(video, signal, onShown) {
  const canvas = new OffscreenCanvas(1, 1);
  const kept = [];
  const listeners = [];
  let isKeeping = false;
  const release = (count) => kept.splice(0, count).map(({ image }) => image.close()).length;

  let request = video.requestVideoFrameCallback(function capture(_, metadata) {
    request = video.requestVideoFrameCallback(capture);
    onShown();
    if (!isKeeping || signal.aborted || !video.videoWidth) return;
    // Only a camera says when it took a frame. A file's frame is captured here and now.
    const capturedAt = metadata.captureTime ?? performance.now();
    paint(canvas, video, sendingSize(video));
    const frame = { image: canvas.transferToImageBitmap(), capturedAt };
    release(kept.push(frame) - MAX_KEPT);
    for (const listener of listeners) if (!signal.aborted) listener(frame);
  });
  signal.addEventListener("abort", () => {
    video.cancelVideoFrameCallback(request);
    release(kept.length);
  });

  return {
    /** Each `{image, capturedAt}`, oldest first. */
    kept,
    /** Call it once the link is up: on a slow device, the copying would starve the handshake. */
    startKeeping: () => (isKeeping = true),
    onFrame: (listener) => listeners.push(listener),
    /** Gives how many older frames there were, which will now get no result. */
    discardBefore: (frame) => release(kept.indexOf(frame)),
    discard: (frame) => release(kept.indexOf(frame) + 1),
  };
}
