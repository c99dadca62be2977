// Requests to the service, and its refusals.

const TIMEOUT_MS = 10_000;
const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];

export class ServiceError extends Error {
  name = "ServiceError";

  constructor(detail, status, retryAfterMs = 0) {
    super(detail);
    this.status = status;
    this.retryAfterMs = retryAfterMs;
    /** Whether asking again would get the same answer. */
    this.isFinal = !PASSING_STATUSES.includes(status);
  }
}

export class Service {
  #base;

  constructor(url = new URL("..", import.meta.url)) {
    const isText = typeof url === "string" || url instanceof URL;
    this.#base = isText && URL.canParse(url, location.href) && new URL(url, location.href);
    if (!/^https?:$/.test(this.#base.protocol)) {
      throw new TypeError(`url must be an address such as http://localhost:8000; got ${url}`);
    }
    this.#base.pathname = this.#base.pathname.replace(/\/?$/, "/");
  }

  urlOf(path) {
    return new URL(path, this.#base);
  }

  /** Gives a successful reply. A body that is not a Blob is sent as JSON. */
  async request(method, path, credential, body, signal) {
    const isJson = body && !(body instanceof Blob);
    const reply = await fetch(this.urlOf(path), {
      method,
      headers: {
        ...(credential && { Authorization: `Bearer ${encodeHeader(credential)}` }),
        ...(isJson && { "Content-Type": "application/json" }),
      },
      body: isJson ? JSON.stringify(body) : body,
      keepalive: method === "DELETE", // so that it outlives a closing page
      signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
    }).catch((cause) => {
      // The browser tells a page no more than this.
      const mend = "check that it runs there, and that this page may call it";
      throw new Error(`the service at ${this.#base} cannot be reached; ${mend}`, { cause });
    });
    // A site that answers every path with its own page is not the service.
    if (reply.ok && !reply.headers.get("Content-Type")?.includes("html")) return reply;
    const problem = await reply.json().catch(() => null);
    const retryAfterMs = 1000 * Number(reply.headers.get("Retry-After")) || 0;
    const stranger = `${this.#base} answered ${reply.status}, but not as a Steadyface service does`;
    throw new ServiceError(problem?.detail ?? stranger, reply.status, retryAfterMs);
  }
}

/** A mistyped key must be refused by the service, not make `fetch` throw as if the network had. */
function encodeHeader(credential) {
  return credential.trim().replace(/[^ -~]/g, "?");
}
