// One session of the service. It is made again when a restart has lost it.

import { iceServersIn } from "./ice-servers.js";
import { Service } from "./service.js";

// After a restart with other keys, the old token is refused before it can be looked up.
const isLost = (error) => error.status === 401 || error.status === 404;

export class Session {
  #service;
  #key;
  #token;
  #isOurs;
  #onProblem;
  #options; // those that the service has accepted, or that the page began with
  #unsent = {}; // those that were given while the service was away
  #lastCall = Promise.resolve();
  #whyClosed = null;

  constructor({ url, key, session, options = {} }, onProblem) {
    const isText = (value) => typeof value === "string" && value !== "";
    if (session != null && !(isText(session.id) && isText(session.token ?? "none"))) {
      throw new TypeError("session must be the { id, token } that POST /v1/sessions gave");
    }
    if (key != null && typeof key !== "string") throw new TypeError("key must be a string");
    this.#service = new Service(url);
    this.#key = key;
    this.#isOurs = !session;
    this.id = session?.id ?? null;
    this.#token = session?.token;
    this.#options = options;
    this.#onProblem = onProblem;
  }

  /** Afterwards the session exists, with our options in force. */
  ensure() {
    return this.#inTurn(() => this.#open());
  }

  configure(options) {
    return this.#inTurn(async () => {
      try {
        if (this.id === null) await this.#open();
        await this.#change(options);
        for (const name of Object.keys(options)) delete this.#unsent[name];
      } catch (error) {
        const willReopen = this.#isOurs && this.id !== null && isLost(error);
        if (error.isFinal && !willReopen) throw error;
        Object.assign(this.#unsent, options);
      }
    });
  }

  async follow({ x, y, width, height }) {
    await this.#inTurn(async () => {
      if (this.id === null) await this.#open();
      await this.#request("POST", "/follow", { x, y, width, height });
    });
  }

  async findFaces(image, options = {}) {
    const given = Object.entries(options).filter(([, value]) => value != null);
    const path = `v1/faces?${new URLSearchParams(given)}`;
    return (await this.#service.request("POST", path, this.#key, image)).json();
  }

  /** Sends a WHIP offer. Gives the answer, the ICE servers, and a function that hangs up. */
  async publish(offer, signal) {
    const sdp = new Blob([offer], { type: "application/sdp" });
    const reply = await this.#request("POST", "/webrtc", sdp, signal).catch((error) => {
      // Another transport may do, and whether the session is lost is for `ensure` to find.
      throw Object.assign(error, { isBlocked: error.isFinal && !isLost(error), isFinal: false });
    });
    const connection = reply.headers.get("Location").split("/").at(-1);
    return {
      answer: await reply.text(),
      iceServers: iceServersIn(reply.headers.get("Link") ?? ""),
      hangUp: () => this.id !== null && this.#delete(`/webrtc/${connection}`),
    };
  }

  socketUrl() {
    const url = this.#service.urlOf(`${this.#path()}/stream`);
    url.protocol = url.protocol.replace("http", "ws");
    url.searchParams.set("token", this.#token);
    return url;
  }

  /** A session that a backend made is that backend's to delete. */
  release() {
    if (!this.#isOurs || this.id === null) return;
    this.#delete("");
    this.id = null;
  }

  /** Later calls fail with this error. */
  close(error) {
    this.#whyClosed = error;
    this.release();
  }

  /** Calls reach the service in the order in which the page made them. */
  #inTurn(call) {
    const result = this.#lastCall.then(() => {
      if (this.#whyClosed) throw this.#whyClosed;
      return call();
    });
    this.#lastCall = result.catch(() => {});
    return result;
  }

  async #open() {
    try {
      if (this.id !== null) await this.#change(this.#options);
    } catch (error) {
      if (!this.#isOurs || !isLost(error)) throw error;
      this.id = null;
    }
    if (this.id === null) {
      const reply = await this.#service.request("POST", "v1/sessions", this.#key, this.#options);
      ({ id: this.id, token: this.#token } = await reply.json());
      if (this.#whyClosed) this.release();
    }
    // One at a time, so that a wrong option costs neither the others nor the stream.
    for (const [name, value] of Object.entries(this.#unsent)) {
      await this.#change({ [name]: value }).catch((error) => {
        if (error.status !== 422) throw error;
        this.#onProblem({ status: error.status, detail: error.message });
      });
      delete this.#unsent[name];
    }
  }

  async #change(options) {
    await this.#request("PATCH", "", options);
    this.#options = { ...this.#options, ...options };
  }

  #delete(suffix) {
    // What cannot be deleted is already gone, or expires.
    this.#request("DELETE", suffix).catch(() => {});
  }

  #path() {
    return `v1/sessions/${encodeURIComponent(this.id)}`;
  }

  async #request(method, suffix, body, signal) {
    if (this.id === null) throw this.#whyClosed ?? new Error("the page was left");
    return this.#service.request(method, this.#path() + suffix, this.#token, body, signal);
  }
}
