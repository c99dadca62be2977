// Frames as JPEG over a WebSocket, for networks that pass no UDP. Replies come in order.

import { paint } from "./frames.js";

// A second frame in flight hides the round trip. More would only queue, and add delay.
const MAX_IN_FLIGHT = 2;
const JPEG = { type: "image/jpeg", quality: 0.85 };

export async function streamByWebSocket({ session, frames, signal, end, read, pair }) {
  const socket = new WebSocket(session.socketUrl());
  const canvas = new OffscreenCanvas(1, 1);
  const inFlight = [];
  let isEncoding = false;

  async function send(frame) {
    isEncoding = true;
    paint(canvas, frame.image);
    const jpeg = await canvas.convertToBlob(JPEG);
    isEncoding = false;
    if (signal.aborted) return;
    inFlight.push(frame);
    socket.send(JSON.stringify({ timestamp_ms: frame.capturedAt }));
    socket.send(jpeg);
  }

  frames.onFrame((frame) => {
    const hasRoom = !isEncoding && inFlight.length < MAX_IN_FLIGHT;
    if (hasRoom && socket.readyState === WebSocket.OPEN) send(frame).catch(end);
  });
  socket.onopen = frames.startKeeping;
  socket.onmessage = ({ data }) => {
    const arrivedAt = performance.now();
    const frame = inFlight.shift();
    const result = read(data);
    if (result && frames.kept.includes(frame)) pair(result, frame, arrivedAt);
  };
  socket.onclose = ({ code, reason }) => end(new Error(reason || `WebSocket closed (${code})`));
  signal.addEventListener("abort", () => socket.close());
}
