// One session of the service, over HTTP. It is made again when a restart has lost it.

const TIMEOUT_MS = 10_000;

export class ServiceError extends Error {
  name = "ServiceError";

  constructor(detail, status, retryAfterMs = 0) {
    super(detail);
    this.status = status;
    this.retryAfterMs = retryAfterMs;
    /** Whether asking again would get the same answer. */
    this.isFinal = status < 500 && status !== 408 && status !== 429;
  }
}

export class Session {
  #base;
  #key;
  #token;
  #isOurs;
  #options;

  constructor({ url = new URL("..", import.meta.url), key, session, options = {} }) {
    this.#base = new URL(String(url).replace(/\/?$/, "/"), location.href);
    this.#key = key;
    this.#isOurs = !session;
    this.id = session?.id ?? null;
    this.#token = session?.token;
    this.#options = options;
  }

  /** Afterwards the session exists, with our options in force. */
  async ensure() {
    try {
      if (this.id !== null) return await this.#request("PATCH", "", this.#options);
    } catch (error) {
      // After a restart with other keys, the old token is refused before it can be looked up.
      if (!this.#isOurs || ![401, 404].includes(error.status)) throw error;
      this.id = null;
    }
    const options = this.#options;
    const reply = await this.#fetch("POST", "v1/sessions", this.#key, options);
    ({ id: this.id, token: this.#token } = await reply.json());
    if (options !== this.#options) await this.ensure();
  }

  async configure(options) {
    const before = this.#options;
    this.#options = { ...before, ...options };
    try {
      if (this.id !== null) await this.#request("PATCH", "", options);
    } catch (error) {
      // Unless they were refused, the options are put in force on reconnecting.
      if (!error.isFinal || error.status === 404) return;
      this.#options = before;
      throw error;
    }
  }

  async follow({ x, y, width, height }) {
    await this.#request("POST", "/follow", { x, y, width, height });
  }

  async findFaces(image) {
    return (await this.#fetch("POST", "v1/faces", this.#key, image)).json();
  }

  /** Sends a WHIP offer. Gives the answer, and a function that hangs up. */
  async publish(offer) {
    const sdp = new Blob([offer], { type: "application/sdp" });
    const reply = await this.#request("POST", "/webrtc", sdp);
    const path = reply.headers.get("Location").replace(/^\//, "");
    return { answer: await reply.text(), hangUp: () => this.#delete(path) };
  }

  socketUrl() {
    const url = new URL(`${this.#path()}/stream`, this.#base);
    url.protocol = url.protocol.replace("http", "ws");
    url.searchParams.set("token", this.#token);
    return url;
  }

  /** A session that a backend made is that backend's to delete. */
  close() {
    if (!this.#isOurs || this.id === null) return;
    this.#delete(this.#path());
    this.id = null;
  }

  #delete(path) {
    // What cannot be deleted is already gone, or expires.
    this.#fetch("DELETE", path, this.#token).catch(() => {});
  }

  #path() {
    return `v1/sessions/${encodeURIComponent(this.id)}`;
  }

  #request(method, suffix, body) {
    return this.#fetch(method, this.#path() + suffix, this.#token, body);
  }

  async #fetch(method, path, credential, body) {
    const isJson = body && !(body instanceof Blob);
    const reply = await fetch(new URL(path, this.#base), {
      method,
      headers: {
        ...(credential && { Authorization: `Bearer ${encodeHeader(credential)}` }),
        ...(isJson && { "Content-Type": "application/json" }),
      },
      body: isJson ? JSON.stringify(body) : body,
      keepalive: method === "DELETE", // so that it outlives a closing page
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (reply.ok) return reply;
    const problem = await reply.json().catch(() => ({}));
    const retryAfterMs = 1000 * Number(reply.headers.get("Retry-After")) || 0;
    const detail = problem.detail ?? `the service answered ${reply.status}`;
    throw new ServiceError(detail, reply.status, retryAfterMs);
  }
}

/** A mistyped key must be refused by the service, not make `fetch` throw as if the network had. */
function encodeHeader(credential) {
  return credential.trim().replace(/[^ -~]/g, "?");
}
