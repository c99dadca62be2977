// Video over WebRTC, signalled by WHIP, with results on a data channel.

import { paint, sendingSize } from "./frames.js";
import { joiner } from "./parts.js";
import { SentFrames } from "./sent-frames.js";
import { cameraOf } from "./video.js";

// A path that passes UDP is found in one round trip. The browser would try for much longer.
const UDP_PATIENCE_MS = 2000;
const LONG_PATIENCE_MS = 5000; // through a TURN server, or with nothing to fall back on
const PAIRING_MS = 250;

export async function streamByWebRtc(link) {
  const { session, video, signal, end, onEnd, read } = link;
  if (!window.RTCRtpScriptTransform || !window.VideoDecoder) {
    throw blocked("WebRTC needs a secure page, with WebCodecs and encoded transforms");
  }
  const worker = await startWorker(new URL("rtp-worker.js", import.meta.url));
  onEnd(() => worker.terminate());
  signal.throwIfAborted();
  const sent = new SentFrames(link);
  worker.onmessage = ({ data }) => sent.addEncoded(data);

  const connection = new RTCPeerConnection({ bundlePolicy: "max-bundle" });
  onEnd(() => connection.close());
  const track = cameraOf(video) ?? trackOfFile(link, connection);
  const transceiver = connection.addTransceiver(track, { direction: "sendonly" });
  const { sender } = transceiver;
  sender.transform = new RTCRtpScriptTransform(worker);
  // Every browser has VP8, and its decoders hold no frame back.
  const { codecs } = RTCRtpReceiver.getCapabilities("video");
  transceiver.setCodecPreferences(codecs.filter(({ mimeType }) => /vp8|rtx/i.test(mimeType)));

  // A lost result is not worth a long wait, since the next one is newer. But each mesh takes ten
  // packets, and with no second try a crowd would seldom arrive whole.
  const channel = connection.createDataChannel("results", { maxRetransmits: 2 });
  const join = joiner();
  channel.onclose = () => end(new Error("the service closed the WebRTC connection"));
  channel.onmessage = ({ data }) => {
    const arrivedAt = performance.now();
    const reply = join(JSON.parse(data));
    const result = reply && read(reply);
    if (result) sent.addResult(result, arrivedAt);
  };

  // The service learns our address from our first packets, so the offer needs no candidates.
  // They are gathered only once the answer has named the ICE servers.
  const offer = await connection.createOffer();
  const { answer, iceServers, hangUp } = await session.publish(offer.sdp, signal);
  let hasOpened = false;
  channel.onopen = () => (hasOpened = true);
  onEnd(() => hasOpened || hangUp()); // Once it is open, closing it tells the service.
  connection.setConfiguration({ ...connection.getConfiguration(), iceServers });
  await connection.setLocalDescription(offer);
  await connection.setRemoteDescription({ type: "answer", sdp: answer });

  const isInHurry = link.hasFallback && !iceServers.length;
  watchPath(connection, end, isInHurry ? UDP_PATIENCE_MS : LONG_PATIENCE_MS);
  // Short of bandwidth, send fewer frames and not smaller faces.
  const degradationPreference = "maintain-resolution";
  await sender.setParameters({ ...sender.getParameters(), degradationPreference });
}

/** Calls `end` if no path is found in time, or if the one that was found fails. */
function watchPath(connection, end, patienceMs) {
  const noPath = blocked("WebRTC finds no path for UDP to the service");
  let hasConnected = false;
  connection.onconnectionstatechange = () => {
    hasConnected ||= connection.connectionState === "connected";
    if (connection.connectionState !== "failed") return;
    end(hasConnected ? new Error("the WebRTC connection failed") : noPath);
  };
  setTimeout(() => {
    if (["new", "checking"].includes(connection.iceConnectionState)) end(noPath);
  }, patienceMs);
  // With no pair of addresses to try, as in Firefox with a service on loopback, waiting is no use.
  setTimeout(async () => {
    const { iceGatheringState, iceConnectionState } = connection;
    if (iceGatheringState !== "complete" || iceConnectionState !== "new") return;
    const reports = [...(await connection.getStats()).values()];
    if (!reports.some(({ type }) => type === "candidate-pair")) end(noPath);
  }, PAIRING_MS);
}

/** An error that says that this transport does not work here. */
function blocked(cause) {
  const error = new Error(`${cause}; use the transport "auto" or "websocket"`);
  return Object.assign(error, { isBlocked: true });
}

/** A file is sent through a canvas, which every browser can capture. */
function trackOfFile({ video, onFrame, onEnd }, connection) {
  const canvas = document.createElement("canvas");
  const copy = () => paint(canvas, video, sendingSize(video));
  copy();
  // On a slow device, copying frames before the link is up would starve the handshake.
  onFrame(() => connection.connectionState === "connected" && copy());
  const [track] = canvas.captureStream().getVideoTracks();
  onEnd(() => track.stop());
  return track;
}

/** A page may start workers only from its own origin, but they may import from any. */
function startWorker(url) {
  const script = encodeURIComponent(`importScripts(${JSON.stringify(url)})`);
  const source = url.origin === location.origin ? url : `data:text/javascript,${script}`;
  return new Promise((resolve, reject) => {
    const worker = new Worker(source);
    worker.onmessage = () => resolve(worker);
    worker.onerror = reject;
  }).catch((event) => {
    event.preventDefault?.();
    throw blocked("WebRTC's worker did not start, as when a Content-Security-Policy forbids it");
  });
}
