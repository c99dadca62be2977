// Finds the frame that a WebRTC result belongs to.
//
// RTP timestamps are capture times plus a random offset. Each encoded frame bounds that offset,
// and the quickest recent one misses it only by the time its encoding took. So a result's frame
// is the last one captured before the time that this estimate gives.

const TICKS_PER_MS = 90;
const WINDOW = 20; // frames
const SLACK = 1 / 3; // of a frame; browsers smooth the RTP clock, so an estimate can be early
const MAX_WAITING = 4;

export class RtpMatcher {
  #frames;
  #pair;
  #encoded = [];
  #captureTimes = [];
  #waiting = [];
  #workerToPageMs = Infinity;

  constructor(frames, pair) {
    this.#frames = frames;
    this.#pair = pair;
    frames.onFrame(({ capturedAt }) => {
      keep(this.#captureTimes, capturedAt, WINDOW);
      this.#match();
    });
  }

  /** A busy page hears of a frame late, so the worker's clock times it. */
  noteEncoded({ rtpTimestamp, workerTime }, heardAt) {
    this.#workerToPageMs = Math.min(this.#workerToPageMs, heardAt - workerTime);
    keep(this.#encoded, { rtpTimestamp, seenAt: workerTime + this.#workerToPageMs }, WINDOW);
  }

  add(result, arrivedAt) {
    keep(this.#waiting, { result, arrivedAt }, MAX_WAITING);
    this.#match();
  }

  #match() {
    const frameMs = this.#frameMs();
    while (this.#waiting.length) {
      const { result, arrivedAt } = this.#waiting[0];
      const encodedAt = this.#encodedAt(result.rtp_timestamp);
      const own = this.#encoded.find((each) => each.rtpTimestamp === result.rtp_timestamp);
      const latest = Math.min(encodedAt + SLACK * frameMs, own?.seenAt ?? Infinity);
      const frame = this.#frames.kept.findLast(({ capturedAt }) => capturedAt <= latest);
      const framesAgo = frame ? (encodedAt - frame.capturedAt) / frameMs : Infinity;
      // A result often comes before the page has been shown its frame.
      if (framesAgo > 1 - SLACK && this.#captureTimes.at(-1) <= latest) return;
      // A busy page is not shown every frame.
      if (framesAgo < 1) this.#pair(result, frame, arrivedAt);
      this.#waiting.shift();
    }
  }

  #encodedAt(rtpTimestamp) {
    const estimate = (each) => each.seenAt + msBetween(each.rtpTimestamp, rtpTimestamp);
    return Math.min(...this.#encoded.map(estimate));
  }

  /** The usual time between frames. A busy page or encoder skips some, so a low gap is taken. */
  #frameMs() {
    const gaps = [
      ...gapsOf(this.#captureTimes, (a, b) => b - a),
      ...gapsOf(this.#encoded, (a, b) => msBetween(a.rtpTimestamp, b.rtpTimestamp)),
    ];
    return gaps.sort((a, b) => a - b)[gaps.length >> 2] ?? 0;
  }
}

// `| 0` takes the shorter way round the 32-bit clock.
const msBetween = (earlier, later) => ((later - earlier) | 0) / TICKS_PER_MS;
const gapsOf = (list, gap) => list.slice(1).map((item, index) => gap(list[index], item));

function keep(list, item, limit) {
  if (list.push(item) > limit) list.shift();
}
