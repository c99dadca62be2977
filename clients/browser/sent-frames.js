// Pairs each WebRTC result with its frame.
//
// No browser says which frame of a camera became which RTP timestamp, and a guess by time fails on
// a busy machine. So the page decodes the video that it sends. A result and its frame then carry
// the same RTP timestamp, and the frame is the very picture that the service saw.

import { paint } from "./frames.js";

const TICKS_PER_MS = 90;
const MAX_KEPT = 30; // of frames that wait for a result, and of results that wait for a frame
const MAX_UNDECODED = 150;
const REST_SHARE = 1 / 4; // of the time that the last frame took to draw

export class SentFrames {
  #link;
  #decoder;
  #canvas = new OffscreenCanvas(1, 1);
  #last = null;
  #undecoded = new Map(); // by number
  #decoded = [];
  #results = [];
  #lastPaired = null; // number
  #timer = null;
  #restMs = 0;

  constructor(link) {
    this.#link = link;
    this.#decoder = new VideoDecoder({ output: (picture) => this.#keep(picture), error: link.end });
    // A hardware decoder has few buffers, and would stall while its frames wait here.
    const hardwareAcceleration = "prefer-software";
    this.#decoder.configure({ codec: "vp8", optimizeForLatency: true, hardwareAcceleration });
    link.onEnd(() => {
      if (this.#decoder.state !== "closed") this.#decoder.close();
      this.#release(this.#decoded.length);
    });
  }

  addEncoded({ rtpTimestamp, type, data }) {
    if (this.#decoder.state === "closed") return;
    if (this.#undecoded.size > MAX_UNDECODED) {
      return this.#link.end(new Error("this device cannot keep up with its video"));
    }
    const last = this.#last;
    // RTP time runs with capture time, so the frame that was encoded soonest dates all later ones.
    // `| 0` takes the shorter way round the 32-bit clock.
    const dated = last && last.capturedAt + ((rtpTimestamp - last.rtpTimestamp) | 0) / TICKS_PER_MS;
    const capturedAt = Math.min(dated ?? Infinity, performance.now());
    const number = last ? last.number + 1 : 0;
    this.#last = { number, rtpTimestamp, capturedAt };
    this.#undecoded.set(number, this.#last);
    this.#decoder.decode(new EncodedVideoChunk({ type, data, timestamp: number }));
  }

  addResult(result, arrivedAt) {
    if (this.#results.push({ result, arrivedAt }) > MAX_KEPT) this.#results.shift();
    this.#matchSoon();
  }

  #keep(picture) {
    this.#decoded.push({ ...this.#undecoded.get(picture.timestamp), picture });
    this.#undecoded.delete(picture.timestamp);
    this.#release(this.#decoded.length - MAX_KEPT);
    this.#matchSoon();
  }

  /** A page that draws slowly gets a rest to take in what is newer, and so skips and never lags. */
  #matchSoon() {
    this.#timer ??= setTimeout(() => {
      const startedAt = performance.now();
      this.#matchNewest();
      [this.#timer, this.#restMs] = [null, REST_SHARE * (performance.now() - startedAt)];
    }, this.#restMs);
  }

  #matchNewest() {
    const placeOf = ({ result }) => {
      return this.#decoded.findIndex(({ rtpTimestamp }) => rtpTimestamp === result.rtp_timestamp);
    };
    const newest = this.#results.findLastIndex((each) => placeOf(each) >= 0);
    if (newest < 0) return;
    const { result, arrivedAt } = this.#results.splice(0, newest + 1).at(-1);
    const place = placeOf({ result });
    const { number, capturedAt, picture } = this.#decoded[place];
    paint(this.#canvas, picture, [picture.displayWidth, picture.displayHeight]);
    this.#release(place + 1);
    const passedOver = this.#lastPaired === null ? 0 : number - this.#lastPaired - 1;
    this.#lastPaired = number;
    const image = this.#canvas.transferToImageBitmap();
    this.#link.pair(result, arrivedAt, { image, capturedAt }, passedOver);
  }

  #release(count) {
    for (const { picture } of this.#decoded.splice(0, count)) picture.close();
  }
}
