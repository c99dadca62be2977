// The demo page: joins its controls, its video and a FaceStream.

import { serviceNotice } from "./demo-notices.js";
import { connectPlayer } from "./demo-player.js";
import { byId, showFace, showFigures, showHint, showNotice, showStatus } from "./demo-readouts.js";
import { Selection, faceAt } from "./demo-selection.js";
import { Source } from "./demo-source.js";
import { View } from "./demo-view.js";
import { paint } from "./frames.js";
import { FaceStream, meshTriangles } from "./steadyface.js";

const video = byId("video");
const view = new View(byId("view"));
const source = new Source(video, (notice) => {
  stream?.stop();
  showNotice(notice);
  listSources();
});
const checked = (name) => document.querySelector(`[name=${name}]:checked`).value;

let stream = null;
let latest = null; // result
let selection = new Selection();

function connect() {
  stream?.stop();
  const key = sessionStorage.getItem("key");
  const transport = checked("transport");
  stream = new FaceStream(video, { key, transport, options: chosenOptions() });
  const onStatus = (status) => {
    [latest, selection] = [null, new Selection()]; // A new session numbers its faces anew.
    showStatus(status);
    if (["connecting", "live"].includes(status.state)) fetchTriangles();
    if (status.state !== "stopped") showNotice(serviceNotice(status, Boolean(key)));
  };
  onStatus(stream.status);
  stream.addEventListener("status", ({ detail }) => onStatus(detail));
  stream.addEventListener("problem", ({ detail }) => showHint(detail.detail));
  stream.addEventListener("frame", ({ detail: frame }) => {
    latest = frame.result;
    const face = selection.update(latest.faces);
    const marked = selection.isChosen || latest.faces.length > 1 ? face : null;
    view.draw(frame.image, latest, chosenLayers(), marked);
    showFace(face, selection.id);
    showFigures(frame);
  });
}

function chosenLayers() {
  const boxes = [...byId("layers").elements];
  return Object.fromEntries(boxes.map(({ name, checked }) => [name, checked]));
}

/** The service works out only what is shown. */
function chosenOptions() {
  const { mesh, gaze, expressions } = chosenLayers();
  const [max_faces, smoothing] = [Number(checked("max_faces")), byId("smoothing").valueAsNumber];
  const details = { mesh, expressions: gaze || expressions };
  return { method: checked("method"), max_faces, smoothing, ...details };
}

async function changeOptions() {
  if (!stream || ["stopped", "failed"].includes(stream.status.state)) return;
  await stream.configure(chosenOptions());
}

async function follow({ box, id }) {
  await stream.follow(box);
  selection.choose(box, id);
}

/** Follows the face that `pick` takes from all in the picture, tracked so far or not. */
async function followAny(pick) {
  if (!latest) return;
  const still = new OffscreenCanvas(1, 1);
  paint(still, video, [latest.width, latest.height]);
  const { faces } = await stream.findFaces(await still.convertToBlob({ type: "image/jpeg" }));
  const face = pick(faces);
  if (face) await follow({ box: face.box });
  else showHint("no face was found there");
}

async function use(play, isMirrored) {
  stream?.stop();
  if (!(await play())) return;
  byId("mirror").checked = isMirrored;
  connect();
  await listSources();
}

const useCamera = (deviceId) => use(() => source.playCamera(deviceId), true);
const reconnect = () => source.isOpen && connect();
const orHint = (action) => (event) => action(event).catch((error) => showHint(error.message));
const fetchTriangles = orHint(async () => (view.triangles ??= await meshTriangles()));

async function listSources() {
  byId("player").hidden = !(source.isOpen && source.fileName);
  const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  const options = devices
    .filter(({ kind }) => kind === "videoinput")
    .map(({ label, deviceId }, index) => {
      const isPlaying = deviceId === source.cameraId;
      return new Option(label || `Camera ${index + 1}`, deviceId, false, isPlaying);
    });
  // While no camera plays, none may be the selected option, or choosing it would be no change.
  if (!options.some(({ selected }) => selected)) {
    const label = source.fileName ?? (options.length ? "Choose a camera" : "No camera");
    options.unshift(Object.assign(new Option(label, "", true, true), { disabled: true }));
  }
  byId("camera").replaceChildren(...options);
}

/** The link that the server prints carries its key. It is moved out of sight and of history. */
function takeKeyFromLink() {
  const key = /^#key=(.+)/.exec(location.hash)?.[1];
  if (!key) return false;
  sessionStorage.setItem("key", key);
  history.replaceState(null, "", location.pathname);
  return true;
}

connectPlayer(video);
byId("view").onclick = orHint((event) => {
  const point = view.locate(event);
  const shown = faceAt(latest?.faces ?? [], point);
  return shown ? follow(shown) : followAny((faces) => faceAt(faces, point, 1));
});
byId("next-face").onclick = orHint(() => followAny((faces) => selection.nextOf(faces)));
byId("options").onchange = byId("layers").onchange = orHint(changeOptions);
byId("transport").onchange = byId("reconnect").onclick = reconnect;
byId("camera").onchange = ({ target }) => useCamera(target.value);
byId("use-camera").onclick = () => useCamera();
byId("file").onchange = ({ target }) => {
  const [file] = target.files;
  if (file) use(() => source.playFile(file), false);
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
video.onresize = () => {
  if (!video.videoWidth) return;
  byId("stage").style.setProperty("--shape", video.videoWidth / video.videoHeight);
};
navigator.mediaDevices?.addEventListener("devicechange", listSources);
window.onhashchange = () => takeKeyFromLink() && reconnect();
window.onpageshow = () => {
  takeKeyFromLink();
  useCamera();
};
