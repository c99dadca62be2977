// Pausing, restarting and scrubbing a file.

import { byId } from "./demo-readouts.js";

const clock = (s) => `${Math.floor(s / 60)}:${String(Math.floor(s % 60)).padStart(2, "0")}`;

export function connectPlayer(video) {
  const position = byId("position");
  let isScrubbing = false;

  function show() {
    // A recording that was never finalised has no duration, and cannot be scrubbed.
    position.disabled = !Number.isFinite(video.duration);
    position.max = position.disabled ? 0 : video.duration;
    if (!isScrubbing) position.value = video.currentTime;
    byId("time").textContent = position.ariaValueText = clock(video.currentTime);
    byId("play").textContent = video.paused ? "Play" : "Pause";
  }

  for (const type of ["durationchange", "timeupdate", "play", "pause"]) {
    video.addEventListener(type, show);
  }
  // A pause that overtakes the play rejects it, and a failure is told by the video's error event.
  byId("play").onclick = () => (video.paused ? video.play().catch(() => {}) : video.pause());
  byId("restart").onclick = () => (video.currentTime = 0);
  position.oninput = () => (video.currentTime = position.value);
  position.onpointerdown = () => (isScrubbing = true);
  position.onpointerup = position.onpointercancel = () => (isScrubbing = false);
}
