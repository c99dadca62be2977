// Finds the frame that a WebRTC result belongs to.
//
// RTP timestamps are capture times plus a random offset. Each encoded frame bounds that offset,
// and the quickest recent one misses it only by the time its encoding took. So a result's frame
// is the last one captured before the time that this estimate gives.

const TICKS_PER_MS = 90;
const WINDOW = 60; // frames; the two clocks drift too little over this many to matter
const MAX_WAITING = 4;

export class RtpMatcher {
  #frames;
  #pair;
  #encoded = [];
  #captureTimes = [];
  #waiting = [];

  constructor(frames, pair) {
    this.#frames = frames;
    this.#pair = pair;
    frames.onFrame(({ capturedAt }) => {
      keep(this.#captureTimes, capturedAt, WINDOW);
      this.#match();
    });
  }

  noteEncoded(rtpTimestamp, seenAt) {
    keep(this.#encoded, { rtpTimestamp, seenAt }, WINDOW);
  }

  add(result, arrivedAt) {
    keep(this.#waiting, { result, arrivedAt }, MAX_WAITING);
    this.#match();
  }

  #match() {
    const times = this.#captureTimes;
    const gaps = times.slice(1).map((time, index) => time - times[index]);
    const frameMs = gaps.sort((a, b) => a - b)[gaps.length >> 1] ?? 0;
    while (this.#waiting.length) {
      const { result, arrivedAt } = this.#waiting[0];
      const encodedAt = this.#encodedAt(result.rtp_timestamp);
      const frame = this.#frames.kept.findLast(({ capturedAt }) => capturedAt <= encodedAt);
      if (frame && encodedAt - frame.capturedAt < frameMs) this.#pair(result, frame, arrivedAt);
      // A result often comes before the page has been shown its frame.
      else if (times.at(-1) <= encodedAt) return;
      this.#waiting.shift();
    }
  }

  #encodedAt(rtpTimestamp) {
    // `| 0` takes the shorter way round the 32-bit clock.
    const estimates = this.#encoded.map(
      (each) => each.seenAt + ((rtpTimestamp - each.rtpTimestamp) | 0) / TICKS_PER_MS,
    );
    return Math.min(...estimates);
  }
}

function keep(list, item, limit) {
  if (list.push(item) > limit) list.shift();
}
