// Frames as JPEG over a WebSocket, for networks that pass no UDP. Replies come in order.

import { paint, sendingSize } from "./frames.js";
import { ServiceError } from "./service.js";

// A second frame in flight hides the round trip. More would only queue, and add delay.
const MAX_IN_FLIGHT = 2;
const JPEG = { type: "image/jpeg", quality: 0.85 };
const SERVER_IS_FULL = 1013;

export async function streamByWebSocket({ session, video, end, onEnd, onFrame, read, pair }) {
  const socket = new WebSocket(session.socketUrl());
  const canvas = new OffscreenCanvas(1, 1);
  const inFlight = [];
  let isEncoding = false;
  let passedOver = 0;

  async function send(capturedAt) {
    isEncoding = true;
    paint(canvas, video, sendingSize(video));
    const jpeg = await canvas.convertToBlob(JPEG);
    isEncoding = false;
    if (socket.readyState !== WebSocket.OPEN) return;
    inFlight.push({ image: canvas.transferToImageBitmap(), capturedAt });
    socket.send(JSON.stringify({ timestamp_ms: capturedAt }));
    socket.send(jpeg);
  }

  onFrame((capturedAt) => {
    if (socket.readyState !== WebSocket.OPEN) return;
    if (isEncoding || inFlight.length >= MAX_IN_FLIGHT) passedOver += 1;
    else send(capturedAt).catch(end);
  });
  socket.onmessage = ({ data }) => {
    const arrivedAt = performance.now();
    const frame = inFlight.shift();
    const result = read(JSON.parse(data));
    if (result) pair(result, arrivedAt, frame, passedOver);
    else frame?.image.close();
    passedOver = result ? 0 : passedOver + 1;
  };

  let mend = "; a proxy, or the page's Content-Security-Policy, may not allow it";
  socket.onopen = () => (mend = "");
  socket.onclose = ({ code, reason }) => {
    const cause = reason || `the WebSocket closed with code ${code}${mend}`;
    end(code === SERVER_IS_FULL ? new ServiceError(cause, 503) : new Error(cause));
  };
  onEnd(() => {
    socket.close();
    for (const { image } of inFlight) image.close();
  });
}
