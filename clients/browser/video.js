// The page's <video>: when it has a frame to send, and why it has none.

// A paused video's frame is sent again this often. That keeps the link open, and lets a new option
// or a seek show its effect.
export const POLL_MS = 150;

export const cameraOf = (video) => video.srcObject?.getVideoTracks?.()[0];

/** Why the video gives no frames, or null if it does. */
export function faultOf(video) {
  const isCameraGone = video.srcObject?.getVideoTracks && cameraOf(video)?.readyState !== "live";
  if (isCameraGone) return new Error("the camera has ended");
  if (video.error) return new Error(`the video cannot be played (${video.error.message})`);
  if (video.ended) return new Error("the video has ended");
  const hasStarted = video.videoWidth && (!video.paused || video.played.length);
  return hasStarted ? null : new Error("the video has not started to play");
}

/**
 * Until `signal` aborts, calls `end` if the video fails or changes its camera. Gives a function
 * that adds a listener, which is called with the capture time of each frame to send.
 */
export function watchVideo(video, signal, end) {
  const camera = cameraOf(video);
  const listeners = [];
  const tell = (capturedAt) => {
    if (!video.videoWidth || video.readyState < video.HAVE_CURRENT_DATA) return;
    try {
      for (const listener of listeners) if (!signal.aborted) listener(capturedAt);
    } catch (error) {
      end(error);
    }
  };

  let request = video.requestVideoFrameCallback(function shown(_, { captureTime }) {
    request = video.requestVideoFrameCallback(shown);
    // Only a camera says when it took a frame. A file's frame is captured here and now.
    tell(captureTime ?? performance.now());
  });
  // No event says that the page has stopped a track, or swapped it.
  const poll = setInterval(() => {
    const fault = faultOf(video);
    if (fault) end(fault);
    else if (cameraOf(video) !== camera) end(new Error("the camera was changed"));
    else if (video.paused) tell(performance.now());
  }, POLL_MS);
  signal.addEventListener("abort", () => {
    video.cancelVideoFrameCallback(request);
    clearInterval(poll);
  });
  return (listener) => listeners.push(listener);
}
