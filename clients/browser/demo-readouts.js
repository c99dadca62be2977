// Everything that the demo says in words and numbers. All of it is set as text, never as HTML.

export const byId = (id) => document.getElementById(id);

const STATE_NAMES = {
  connecting: "Connecting",
  reconnecting: "Reconnecting",
  failed: "Not connected",
  stopped: "No video",
};
const TRANSPORT_NAMES = { webrtc: "WebRTC", websocket: "WebSocket" };
const REFRESH_MS = 500; // figures that change faster cannot be read

let delays = [];
let since = 0;

export function showStatus({ state, transport, error }) {
  const status = byId("status");
  status.dataset.state = state;
  status.textContent = STATE_NAMES[state] ?? `Live · ${TRANSPORT_NAMES[transport]}`;
  status.title = error?.message ?? "";
  [delays, since] = [[], performance.now()];
  for (const id of ["rate", "delay", "count"]) byId(id).textContent = "–";
  showFace(null);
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

export function showFace(face) {
  byId("face-name").textContent = face ? `Face ${face.id}` : "No face";
  byId("face-state").textContent = byId("face-state").dataset.state = face?.state ?? "";
  for (const angle of ["yaw", "pitch", "roll"]) {
    byId(angle).textContent = face?.pose ? `${Math.round(face.pose[angle])}°` : "–";
  }
  for (const part of ["left_eye", "right_eye", "mouth"]) {
    byId(part).value = face?.openness?.[part] ?? 0;
  }
  byId("confidence").value = face?.confidence ?? 0;
}

/** Covers the video with an explanation, or uncovers it. */
export function showNotice(notice) {
  byId("notice").hidden = !notice;
  if (!notice) return;
  byId("notice-title").textContent = notice.title;
  byId("notice-text").textContent = notice.text;
  byId("key-form").hidden = !notice.asksForKey;
  byId("notice-actions").hidden = Boolean(notice.asksForKey);
  if (notice.asksForKey) byId("key").focus();
}
