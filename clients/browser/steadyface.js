// Tracks the faces in a <video> through a Steadyface service. Types are in steadyface.d.ts.

import { watchFrames } from "./frames.js";
import { Session } from "./session.js";
import { streamByWebRtc } from "./webrtc.js";
import { streamByWebSocket } from "./websocket.js";

export { ServiceError } from "./session.js";

// UDP fails silently, so a live link is given up when frames get no answer for this long.
const TRANSPORTS = {
  webrtc: { stream: streamByWebRtc, patienceMs: 4000 },
  websocket: { stream: streamByWebSocket, patienceMs: 10_000 },
};
const FIRST_ANSWER_MS = 15_000; // a slow handshake is no reason to fall back
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;

export class FaceStream extends EventTarget {
  status = { state: "connecting", transport: null, error: null };
  #video;
  #session;
  #stopping = new AbortController();
  #dropped = 0;

  constructor(video, { transport = "auto", ...settings } = {}) {
    super();
    if (!(video instanceof HTMLVideoElement)) {
      throw new TypeError("FaceStream needs a <video> element that plays a camera or a file");
    }
    if (transport !== "auto" && !Object.hasOwn(TRANSPORTS, transport)) {
      throw new TypeError(`transport must be auto, webrtc or websocket; got ${transport}`);
    }
    this.#video = video;
    this.#session = new Session(settings);
    this.#run(transport === "auto" ? Object.keys(TRANSPORTS) : [transport]);
  }

  get sessionId() {
    return this.#session.id;
  }

  configure(options) {
    return this.#session.configure(options);
  }

  follow(box) {
    return this.#session.follow(box);
  }

  findFaces(image) {
    return this.#session.findFaces(image);
  }

  stop() {
    this.#finish("stopped");
  }

  async #run(transports) {
    const { signal } = this.#stopping;
    for (let pauseMs = FIRST_PAUSE_MS; !signal.aborted; ) {
      let failure = null;
      try {
        await this.#session.ensure();
        for (const transport of transports) {
          await playing(this.#video, signal);
          failure = await this.#stream(transport);
          if (this.status.state === "live") break;
        }
      } catch (error) {
        if (error.isFinal) return this.#finish("failed", error);
        failure = error;
      }
      if (signal.aborted) break;
      pauseMs = this.status.state === "live" ? FIRST_PAUSE_MS : 2 * pauseMs;
      pauseMs = Math.min(pauseMs, LONGEST_PAUSE_MS);
      this.#report("reconnecting", null, failure);
      const waitMs = (failure?.retryAfterMs ?? 0) + pauseMs * (0.5 + Math.random() / 2);
      await new Promise((resolve) => setTimeout(resolve, waitMs));
    }
    this.#session.close(); // `stop` may have come while the session was being made
  }

  /** Runs one link until it ends, and gives the reason. */
  async #stream(transport) {
    const { stream, patienceMs } = TRANSPORTS[transport];
    const ending = new AbortController();
    const end = (reason) => ending.abort(reason);
    const { signal } = ending;
    this.#stopping.signal.addEventListener("abort", end, { signal });
    const ended = new Promise((resolve) => signal.addEventListener("abort", resolve));

    let unansweredSince = null;
    const frames = watchFrames(this.#video, signal, () => {
      unansweredSince ??= performance.now();
      const allowedMs = this.status.state === "live" ? patienceMs : FIRST_ANSWER_MS;
      if (performance.now() - unansweredSince > allowedMs) {
        end(new Error(`no answer over ${transport} for ${allowedMs} ms`));
      }
    });
    const read = (text) => {
      if (signal.aborted) return null;
      unansweredSince = null;
      const reply = JSON.parse(text);
      if (this.status.state !== "live") this.#report("live", transport);
      this.#emit(reply.faces ? "result" : "problem", reply);
      return reply.faces ? reply : null;
    };
    let hasPaired = false;
    const pair = (result, frame, arrivedAt) => {
      const passedOver = frames.discardBefore(frame);
      if (hasPaired) this.#dropped += passedOver;
      hasPaired = true;
      const delayMs = arrivedAt - frame.capturedAt;
      this.#emit("frame", { result, image: frame.image, delayMs, dropped: this.#dropped });
      frames.discard(frame);
    };

    const link = { session: this.#session, video: this.#video, frames, signal, end, read, pair };
    stream(link).catch(end);
    await ended;
    return signal.reason;
  }

  #finish(state, error = null) {
    if (this.#stopping.signal.aborted) return;
    this.#stopping.abort();
    this.#session.close();
    this.#report(state, null, error);
  }

  #report(state, transport, error = null) {
    this.status = { state, transport, error };
    this.#emit("status", this.status);
  }

  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}

/** Waits until the video has frames to send. Throws if the stream is stopped first. */
async function playing(video, signal) {
  while (!signal.aborted && (video.paused || !video.videoWidth)) {
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  signal.throwIfAborted();
}
