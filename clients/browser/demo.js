// The demo page: joins its controls, its video and a FaceStream.

import { serviceNotice } from "./demo-notices.js";
import { byId, showFace, showFigures, showNotice, showStatus } from "./demo-readouts.js";
import { Source } from "./demo-source.js";
import { View } from "./demo-view.js";
import { paint } from "./frames.js";
import { FaceStream } from "./steadyface.js";

const video = byId("video");
const view = new View(byId("view"));
const source = new Source(video, (notice) => {
  stream?.stop();
  showNotice(notice);
});
const HINT = byId("hint").textContent;

let stream = null;
let latest = null; // result
let chosen = null; // the box of the face that the panel describes

function connect() {
  stream?.stop();
  const key = sessionStorage.getItem("key");
  stream = new FaceStream(video, { key, options: chosenOptions() });
  showNotice(null);
  showStatus(stream.status);
  stream.addEventListener("status", ({ detail: status }) => {
    showStatus(status);
    if (status.state === "failed") showNotice(serviceNotice(status.error, Boolean(key)));
  });
  stream.addEventListener("problem", ({ detail }) => hint(detail.detail));
  stream.addEventListener("frame", ({ detail: frame }) => {
    latest = frame.result;
    const layers = [...byId("layers").elements].map(({ name, checked }) => [name, checked]);
    view.draw(frame.image, latest, Object.fromEntries(layers));
    const face = chosen ? nearest(latest.faces, centre(chosen)) : latest.faces[0];
    chosen = face?.box ?? chosen;
    showFace(face);
    showFigures(frame);
  });
}

function chosenOptions() {
  const value = (name) => document.querySelector(`[name=${name}]:checked`).value;
  return { method: value("method"), max_faces: Number(value("max_faces")) };
}

async function useCamera(deviceId) {
  stream?.stop();
  if (!(await source.playCamera(deviceId))) return;
  byId("mirror").checked = true;
  connect();
  await listCameras();
}

async function useFile(file) {
  stream?.stop();
  if (!(await source.playFile(file))) return;
  byId("mirror").checked = false;
  connect();
  await listCameras(new Option(file.name, "", true, true));
}

async function listCameras(...others) {
  const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  const cameras = devices
    .filter(({ kind }) => kind === "videoinput")
    .map(({ label, deviceId }, index) => {
      return new Option(label || `Camera ${index + 1}`, deviceId, false, deviceId === source.cameraId);
    });
  for (const option of others) option.disabled = true;
  byId("camera").replaceChildren(...others, ...cameras);
}

/** Follows the face that `pick` takes from all in the picture, tracked so far or not. */
async function follow(pick) {
  if (stream?.status.state !== "live" || !latest) return;
  const still = new OffscreenCanvas(1, 1);
  paint(still, video, [latest.width, latest.height]);
  try {
    const { faces } = await stream.findFaces(await still.convertToBlob({ type: "image/jpeg" }));
    const face = pick(faces);
    if (!face) return hint("no face was found there");
    await stream.follow(face.box);
    chosen = face.box;
  } catch (error) {
    hint(error.message);
  }
}

let hintTimer;
function hint(text) {
  byId("hint").textContent = text;
  clearTimeout(hintTimer);
  hintTimer = setTimeout(() => (byId("hint").textContent = HINT), 4000);
}

const centre = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });
const distance = ({ box }, { x, y }) => Math.hypot(centre(box).x - x, centre(box).y - y);
const nearest = (faces, to) => faces.toSorted((a, b) => distance(a, to) - distance(b, to))[0];

/** The link that the server prints carries its key. It is moved out of sight and of history. */
function takeKeyFromLink() {
  const key = /^#key=(.+)/.exec(location.hash)?.[1];
  if (!key) return false;
  sessionStorage.setItem("key", key);
  history.replaceState(null, "", location.pathname);
  return true;
}

byId("view").onclick = (event) => {
  const point = view.locate(event);
  follow((faces) => nearest(faces.filter((face) => distance(face, point) < face.box.height), point));
};
byId("next-face").onclick = () =>
  follow((faces) => {
    faces.sort((a, b) => a.box.x - b.box.x);
    const current = chosen ? faces.indexOf(nearest(faces, centre(chosen))) : -1;
    return faces[(current + 1) % faces.length];
  });
byId("options").onchange = () => stream?.configure(chosenOptions()).catch((e) => hint(e.message));
byId("camera").onchange = ({ target }) => useCamera(target.value);
byId("retry").onclick = () => useCamera();
byId("file").onchange = ({ target }) => {
  if (target.files.length) useFile(target.files[0]);
  target.value = "";
};
for (const button of document.querySelectorAll(".choose-file")) {
  button.onclick = () => byId("file").click();
}
byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("key", byId("key").value);
  byId("key").value = "";
  connect();
};
window.onhashchange = () => takeKeyFromLink() && !video.paused && connect();
window.onpagehide = () => stream?.stop();
window.onpageshow = () => {
  takeKeyFromLink();
  useCamera();
};
