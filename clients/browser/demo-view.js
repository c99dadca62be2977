// Draws a frame and its faces: green with points while tracked, dashed amber while coasting.

import { drawGaze, drawIrises, drawMesh } from "./demo-mesh.js";

const COLOURS = { tracked: "#3ce6a0", coasting: "#ffb428", marked: "#ff7ae0", ink: "#06140f" };
const AXIS_COLOURS = ["#ff6b6b", "#ffe066", "#5cb8ff"];

// Runs of iBUG points: the jaw, brows and nose, then the closed eyes and lips.
const LINES = [[0, 17], [17, 22], [22, 27], [27, 31], [31, 36]];
const LOOPS = [[36, 42], [42, 48], [48, 60], [60, 68]];
const NOSE_TIP = 30;

export class View {
  /** Of the mesh, once they have been fetched. */
  triangles = null;
  #canvas;
  #pen;
  #toFrame = new DOMMatrix();

  constructor(canvas) {
    this.#canvas = canvas;
    this.#pen = canvas.getContext("2d", { alpha: false });
  }

  /** `marked` is the face, if any, to point out as the one that the panel describes. */
  draw(image, result, layers, marked) {
    const canvas = this.#canvas;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });

    // From the result's pixels, whose origin is the centre of the first, to the canvas's.
    const scale = Math.min(width / result.width, height / result.height);
    const toCanvas = new DOMMatrix()
      .translate(width / 2, height / 2)
      .scale(layers.mirror ? -scale : scale, scale)
      .translate(0.5 - result.width / 2, 0.5 - result.height / 2);
    this.#toFrame = toCanvas.inverse();

    const pen = this.#pen;
    pen.reset();
    pen.setTransform(toCanvas);
    pen.drawImage(image, -0.5, -0.5, result.width, result.height);
    pen.lineCap = pen.lineJoin = "round";
    const unit = devicePixelRatio / scale; // one CSS pixel
    for (const face of result.faces) {
      if (face.mesh && layers.mesh) {
        drawMesh(pen, face, this.triangles ?? [], unit);
        drawIrises(pen, face, unit);
      }
      if (face.landmarks && layers.points) drawPoints(pen, face, unit);
      if (face.landmarks && layers.axes) drawAxes(pen, face, unit);
      if (face.gaze && layers.gaze) drawGaze(pen, face, unit);
      if (layers.box || !face.landmarks) drawBox(pen, face, unit, layers.mirror);
    }
    if (marked) drawCorners(pen, marked.box, unit);
  }

  /** Where a click fell, in the result's pixels. */
  locate({ offsetX, offsetY }) {
    const point = { x: offsetX * devicePixelRatio, y: offsetY * devicePixelRatio };
    return this.#toFrame.transformPoint(point);
  }
}

function drawPoints(pen, { landmarks, visibility, box }, unit) {
  const radius = Math.min(Math.max(box.width / 90, unit), 3 * unit);
  pen.beginPath();
  for (const run of [...LINES, ...LOOPS]) {
    landmarks.slice(...run).forEach(([x, y], index) => (index ? pen.lineTo(x, y) : pen.moveTo(x, y)));
    if (LOOPS.includes(run)) pen.closePath();
  }
  stroke(pen, `${COLOURS.tracked}b0`, 0.7 * radius);
  pen.fillStyle = "#fff";
  landmarks.forEach(([x, y], index) => {
    pen.globalAlpha = 0.2 + 0.8 * visibility[index];
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
  });
  pen.globalAlpha = 1;
}

function drawAxes(pen, { landmarks, pose, box }, unit) {
  const [yaw, pitch] = [pose.yaw, pose.pitch].map((degrees) => (degrees * Math.PI) / 180);
  const sideways = [Math.cos(yaw), 0];
  const up = [-Math.sin(yaw) * Math.sin(pitch), -Math.cos(pitch)];
  const forward = [Math.sin(yaw) * Math.cos(pitch), -Math.sin(pitch)];
  pen.save();
  pen.translate(...landmarks[NOSE_TIP]);
  pen.rotate((pose.roll * Math.PI) / 180);
  [sideways, up, forward].forEach(([x, y], axis) => {
    pen.beginPath();
    pen.moveTo(0, 0);
    pen.lineTo(0.3 * box.width * x, 0.3 * box.width * y);
    stroke(pen, AXIS_COLOURS[axis], 2 * unit);
  });
  pen.restore();
}

function drawBox(pen, { id, state, box }, unit, isMirrored) {
  const isTracked = state === "tracked";
  const colour = isTracked ? COLOURS.tracked : COLOURS.coasting;
  pen.save();
  pen.setLineDash(isTracked ? [] : [8 * unit, 7 * unit]);
  pen.beginPath();
  pen.roundRect(box.x, box.y, box.width, box.height, 8 * unit);
  stroke(pen, colour, (isTracked ? 1.5 : 2.5) * unit);

  // The label is drawn in CSS pixels, and reads left to right in a mirror too.
  pen.translate(isMirrored ? box.x + box.width : box.x, Math.max(box.y, 26 * unit));
  pen.scale(isMirrored ? -unit : unit, unit);
  const label = isTracked ? `Face ${id}` : `Face ${id} · ${state}`;
  pen.font = "600 13px system-ui, sans-serif";
  pen.fillStyle = colour;
  pen.beginPath();
  pen.roundRect(0, -26, pen.measureText(label).width + 16, 21, 6);
  pen.fill();
  pen.fillStyle = COLOURS.ink;
  pen.fillText(label, 8, -11);
  pen.restore();
}

function drawCorners(pen, { x, y, width, height }, unit) {
  const [gap, arm] = [3 * unit, 0.2 * width];
  pen.beginPath();
  for (const [cornerX, armX] of [[x - gap, arm], [x + width + gap, -arm]]) {
    for (const [cornerY, armY] of [[y - gap, arm], [y + height + gap, -arm]]) {
      pen.moveTo(cornerX + armX, cornerY);
      pen.lineTo(cornerX, cornerY);
      pen.lineTo(cornerX, cornerY + armY);
    }
  }
  stroke(pen, COLOURS.marked, 4 * unit);
}

function stroke(pen, strokeStyle, lineWidth) {
  Object.assign(pen, { strokeStyle, lineWidth }).stroke();
}
