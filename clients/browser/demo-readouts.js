// Everything that the demo says in words and numbers. All of it is set as text, never as HTML.

import { StrongestExpressions } from "./demo-expressions.js";

export const byId = (id) => document.getElementById(id);

const STATE_NAMES = {
  connecting: "Connecting",
  reconnecting: "Reconnecting",
  failed: "Not connected",
  waiting: "No video",
  stopped: "No video",
};
const TRANSPORT_NAMES = { webrtc: "WebRTC", websocket: "WebSocket" };
const REFRESH_MS = 500; // figures that change faster cannot be read
const HINT_MS = 4000;
const USUAL_HINT = byId("hint").textContent;
const strongest = new StrongestExpressions(byId("strongest").children);

let hintTimer;
let delays = [];
let since = 0;

export function showStatus({ state, transport }) {
  const status = byId("status");
  status.dataset.state = state;
  status.textContent = STATE_NAMES[state] ?? `Live · ${TRANSPORT_NAMES[transport]}`;
  [delays, since] = [[], performance.now()];
  for (const id of ["rate", "delay", "count"]) byId(id).textContent = "–";
  showFace(null, null);
  byId("face-name").textContent = "Not tracking"; // "No face" would be a claim about the picture.
}

export function showFigures({ result, delayMs, dropped }) {
  delays.push(delayMs);
  const elapsedMs = performance.now() - since;
  if (elapsedMs < REFRESH_MS) return;
  byId("rate").textContent = Math.round((1000 * delays.length) / elapsedMs);
  byId("delay").textContent = Math.round(delays.sort((a, b) => a - b)[delays.length >> 1]);
  byId("dropped").textContent = dropped;
  byId("count").textContent = result.faces.length;
  [delays, since] = [[], performance.now()];
}

/** With an id but no face, that face is out of sight. */
export function showFace(face, id) {
  byId("face-name").textContent = id === null ? "No face" : `Face ${id}`;
  const state = face?.state ?? (id === null ? "" : "out of sight");
  byId("face-state").textContent = byId("face-state").dataset.state = state;
  for (const angle of ["yaw", "pitch", "roll"]) {
    byId(angle).textContent = face?.pose ? `${Math.round(face.pose[angle])}°` : "–";
  }
  byId("distance").textContent = face?.position ? Math.round(face.position.z) : "–";
  strongest.show(face?.expressions);
  for (const part of ["left_eye", "right_eye", "mouth"]) {
    byId(part).value = face?.openness?.[part] ?? 0;
    // An empty bar would say that a hidden eye is shut.
    byId(part).hidden = face?.openness?.[part] === null;
  }
  byId("confidence").value = face?.confidence ?? 0;
}

export function showHint(text) {
  byId("hint").textContent = text;
  clearTimeout(hintTimer);
  hintTimer = setTimeout(() => (byId("hint").textContent = USUAL_HINT), HINT_MS);
}

/** Covers the video with an explanation, or uncovers it. */
export function showNotice(notice) {
  byId("notice").hidden = !notice;
  if (!notice) return;
  const { title, text, offer = "sources" } = notice;
  // A screen reader would read out each repeat.
  if (byId("notice-text").textContent !== text) byId("notice-text").textContent = text;
  if (byId("notice-title").textContent !== title) byId("notice-title").textContent = title;
  for (const id of ["sources", "key-form", "reconnect"]) byId(id).hidden = id !== offer;
  if (offer === "key-form") byId("key").focus();
}
