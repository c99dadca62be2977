// Video over WebRTC, signalled by WHIP, with results on a data channel.

import { paint, sendingSize } from "./frames.js";
import { RtpMatcher } from "./rtp-matcher.js";

// A path that passes UDP is found in one round trip. The browser would try for much longer.
const UDP_PATIENCE_MS = 2000;

export async function streamByWebRtc({ session, video, frames, signal, end, read, pair }) {
  const onEnd = (release) => (signal.aborted ? release() : signal.addEventListener("abort", release));
  const connection = new RTCPeerConnection({ bundlePolicy: "max-bundle" });
  onEnd(() => connection.close());
  connection.onconnectionstatechange = () => {
    if (connection.connectionState === "connected") frames.startKeeping();
    if (connection.connectionState === "failed") end(new Error("the WebRTC connection failed"));
  };

  const camera = video.srcObject?.getVideoTracks?.()[0];
  const track = camera ?? trackOfFrames(video, frames);
  if (!camera) onEnd(() => track.stop());
  video.addEventListener("emptied", () => end(new Error("the video changed")), { signal });
  const { sender } = connection.addTransceiver(track, { direction: "sendonly" });

  const matcher = new RtpMatcher(frames, pair);
  const worker = startWorker(new URL("rtp-worker.js", import.meta.url));
  onEnd(() => worker.terminate());
  worker.onmessage = ({ data }) => matcher.noteEncoded(data, performance.now());
  sender.transform = new RTCRtpScriptTransform(worker);

  // A result that is lost is not worth waiting for: the next one is newer.
  const channel = connection.createDataChannel("results", { maxRetransmits: 0 });
  channel.onclose = () => end(new Error("the service closed the WebRTC connection"));
  channel.onmessage = ({ data }) => {
    const arrivedAt = performance.now();
    const result = read(data);
    if (result) matcher.add(result, arrivedAt);
  };

  // The service learns our address from our first packets, so no candidates are waited for.
  await connection.setLocalDescription();
  const { answer, hangUp } = await session.publish(connection.localDescription.sdp);
  onEnd(hangUp);
  await connection.setRemoteDescription({ type: "answer", sdp: answer });
  setTimeout(() => {
    const isSearching = ["new", "checking"].includes(connection.iceConnectionState);
    if (isSearching) end(new Error("UDP does not reach the service"));
  }, UDP_PATIENCE_MS);
  // Short of bandwidth, send fewer frames and not smaller faces.
  const degradationPreference = "maintain-resolution";
  await sender.setParameters({ ...sender.getParameters(), degradationPreference });
}

/** A file is sent through a canvas, which every browser can capture. */
function trackOfFrames(video, frames) {
  const canvas = document.createElement("canvas");
  paint(canvas, video, sendingSize(video));
  frames.onFrame(({ image }) => paint(canvas, image));
  return canvas.captureStream().getVideoTracks()[0];
}

/** A page may start workers only from its own origin, but they may import from any. */
function startWorker(url) {
  if (url.origin === location.origin) return new Worker(url);
  const script = `importScripts(${JSON.stringify(url)})`;
  return new Worker(`data:text/javascript,${encodeURIComponent(script)}`);
}
