// Tracks the faces in a <video> through a Steadyface service. Types are in steadyface.d.ts.

import { TRANSPORTS, runLink } from "./link.js";
import { Service } from "./service.js";
import { Session } from "./session.js";
import { POLL_MS, faultOf } from "./video.js";

export { ServiceError } from "./service.js";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;

export async function meshTriangles(url) {
  const reply = await new Service(url).request("GET", "v1/mesh");
  return (await reply.json()).triangles;
}

export class FaceStream extends EventTarget {
  status = { state: "connecting", transport: null, error: null };
  #video;
  #session;
  #transports;
  #stopping = new AbortController();
  #isPageLeft = false;
  #hasBeenLive = false;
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
    this.#transports = transport === "auto" ? Object.keys(TRANSPORTS) : [transport];
    this.#session = new Session(settings, (problem) => this.#emit("problem", problem));

    // The Back button may bring the page back to life, and the stream then opens a new session.
    const { signal } = this.#stopping;
    const leave = () => {
      this.#isPageLeft = true;
      this.#session.release();
    };
    window.addEventListener("pagehide", leave, { signal });
    window.addEventListener("pageshow", () => (this.#isPageLeft = false), { signal });
    this.#run();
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

  findFaces(image, options) {
    return this.#session.findFaces(image, options);
  }

  stop() {
    this.#finish("stopped");
  }

  async #run() {
    for (let pauseMs = FIRST_PAUSE_MS; ; ) {
      const failure = await this.#connect().catch((error) => error);
      if (this.#stopping.signal.aborted) return;
      if (failure.isFinal) return this.#finish("failed", failure);
      if (this.#fault()) {
        await this.#waitForVideo();
        continue;
      }
      pauseMs = this.status.state === "live" ? FIRST_PAUSE_MS : 2 * pauseMs;
      pauseMs = Math.min(pauseMs, LONGEST_PAUSE_MS);
      this.#report("reconnecting", null, failure);
      await sleep((failure.retryAfterMs ?? 0) + pauseMs * (0.5 + Math.random() / 2));
    }
  }

  /** Streams for as long as it can, and gives the reason why it could not go on. */
  async #connect() {
    await this.#session.ensure();
    let failure;
    for (const transport of this.#transports) {
      this.#stopping.signal.throwIfAborted();
      failure = this.#fault() ?? (await this.#stream(transport));
      if (this.status.state === "live" || failure.isFinal) return failure;
    }
    // A transport that has never worked here will not start to.
    return Object.assign(failure, { isFinal: failure.isBlocked && !this.#hasBeenLive });
  }

  #stream(transport) {
    return runLink(transport, {
      session: this.#session,
      video: this.#video,
      stopping: this.#stopping.signal,
      hasFallback: transport !== this.#transports.at(-1),
      onLive: () => {
        this.#hasBeenLive = true;
        this.#report("live", transport);
      },
      onReply: (reply) => this.#emit(reply.faces ? "result" : "problem", reply),
      onPair: (frame, passedOver) => {
        this.#dropped += passedOver;
        this.#emit("frame", { ...frame, dropped: this.#dropped });
      },
    });
  }

  #fault() {
    return this.#isPageLeft ? new Error("the page was left") : faultOf(this.#video);
  }

  async #waitForVideo() {
    for (let fault; !this.#stopping.signal.aborted && (fault = this.#fault()); ) {
      if (this.status.state !== "waiting" || fault.message !== this.status.error.message) {
        this.#report("waiting", null, fault);
      }
      await sleep(POLL_MS);
    }
    if (!this.#stopping.signal.aborted) this.#report("connecting", null);
  }

  #finish(state, error = null) {
    if (this.#stopping.signal.aborted) return;
    // A page that does not listen to the status would otherwise be blank for no visible reason.
    if (error) console.error(`Steadyface: ${error.message}`);
    this.#session.close(error ?? new Error("the stream was stopped"));
    this.#stopping.abort();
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

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
