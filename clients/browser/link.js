// One connection over one transport, from its start until anything ends it.

import { ServiceError } from "./service.js";
import { watchVideo } from "./video.js";
import { streamByWebRtc } from "./webrtc.js";
import { streamByWebSocket } from "./websocket.js";

// UDP fails silently, so a live link is given up when frames get no answer for this long.
export const TRANSPORTS = {
  webrtc: { stream: streamByWebRtc, patienceMs: 4000 },
  websocket: { stream: streamByWebSocket, patienceMs: 10_000 },
};
const FIRST_ANSWER_MS = 15_000; // a slow handshake is no reason to fall back
const REPLACED = 409; // another publisher has taken the session

/** Gives the reason why the link ended. */
export function runLink(transport, { session, video, stopping, hasFallback, ...listeners }) {
  const { stream, patienceMs } = TRANSPORTS[transport];
  const ending = new AbortController();
  const { signal } = ending;
  const end = (reason) => ending.abort(reason);
  const onEnd = (then) => (signal.aborted ? then() : signal.addEventListener("abort", then));
  stopping.addEventListener("abort", () => end(stopping.reason), { signal });
  window.addEventListener("pagehide", () => end(new Error("the page was left")), { signal });

  let isLive = false;
  let unansweredSince = null;
  const onFrame = watchVideo(video, signal, end);
  onFrame(() => {
    unansweredSince ??= performance.now();
    const allowedMs = isLive ? patienceMs : FIRST_ANSWER_MS;
    if (performance.now() - unansweredSince > allowedMs) {
      end(new Error(`no answer came over ${transport} for ${allowedMs / 1000} s`));
    }
  });

  /** Takes a reply from the service. Gives it back if it is a result. */
  function read(reply) {
    if (signal.aborted) return null;
    if (reply.status === REPLACED) end(new ServiceError(reply.detail, reply.status));
    else if (!isLive) listeners.onLive();
    [isLive, unansweredSince] = [true, null];
    if (!signal.aborted) listeners.onReply(reply);
    return reply.faces ? reply : null;
  }

  /** Takes a result with its frame, and how many frames before that one will get none. */
  function pair(result, arrivedAt, { image, capturedAt }, passedOver) {
    const delayMs = arrivedAt - capturedAt;
    if (!signal.aborted) listeners.onPair({ result, image, delayMs }, passedOver);
    image.close();
  }

  stream({ session, video, hasFallback, signal, end, onEnd, onFrame, read, pair }).catch(end);
  return new Promise((resolve) => onEnd(() => resolve(signal.reason)));
}
