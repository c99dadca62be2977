// Draws a face's mesh as a lit surface of glass, with its irises, and its line of sight.

const GLASS = "150 240 255";
const GAZE = "255 214 102";
const SHADES = 8; // Triangles of one shade share a path, which is far quicker than one each.
const LIGHT = [-0.35, -0.5, -0.79]; // from above, and from the camera's side
const WIRE_FROM_PX = 70; // On a smaller face the lines would run together.

// For the right eye and the left: its pupil in the mesh, and its lids among the 68 points.
const EYES = [{ pupil: 468, lids: [36, 42] }, { pupil: 473, lids: [42, 48] }];

// The rims of the eyes and of the mouth. The triangles that close them are left out.
const RIMS = [
  [33, 7, 163, 144, 145, 153, 154, 155, 133, 173, 157, 158, 159, 160, 161, 246],
  [263, 249, 390, 373, 374, 380, 381, 382, 362, 398, 384, 385, 386, 387, 388, 466],
  [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 415, 310, 311, 312, 13, 82, 81, 80, 191],
];
const ON_A_RIM = new Set(RIMS.flat());

export function drawMesh(pen, { mesh, box }, triangles, unit) {
  const facePx = box.width / unit;
  pen.save();
  pen.lineJoin = "bevel";
  pen.lineCap = "butt";
  pen.lineWidth = Math.min(facePx / 220, 0.9) * unit;
  const shades = shadesOf(mesh, triangles);
  shades.forEach(({ facets }, shade) => {
    const light = shade / (SHADES - 1);
    pen.fillStyle = `rgb(0 ${30 + 130 * light} ${110 + 145 * light} / ${0.5 - 0.2 * light})`;
    pen.fill(facets);
  });
  shades.forEach(({ wires }, shade) => {
    pen.strokeStyle = `rgb(${GLASS} / ${0.4 + (0.5 * shade) / (SHADES - 1)})`;
    if (facePx > WIRE_FROM_PX) pen.stroke(wires);
  });
  pen.beginPath();
  for (const rim of RIMS) {
    pen.moveTo(...mesh[rim.at(-1)].slice(0, 2));
    for (const index of rim) pen.lineTo(...mesh[index].slice(0, 2));
  }
  Object.assign(pen, { strokeStyle: "#e8fdff", lineWidth: 1.6 * pen.lineWidth }).stroke();
  pen.restore();
}

/** The triangles that face the camera, and their sides, from the darkest to the best lit. */
function shadesOf(mesh, triangles) {
  const empty = () => ({ facets: new Path2D(), wires: new Path2D() });
  const shades = Array.from({ length: SHADES }, empty);
  const drawn = new Set();
  for (const corners of triangles) {
    const points = corners.map((index) => mesh[index]);
    const normal = normalOf(...points);
    if (!(normal[2] < 0) || corners.every((index) => ON_A_RIM.has(index))) continue;
    const light = Math.max(0, normal.reduce((sum, value, axis) => sum + value * LIGHT[axis], 0));
    const { facets, wires } = shades[Math.min(Math.floor(SHADES * light ** 2), SHADES - 1)];
    facets.moveTo(points[2][0], points[2][1]);
    points.forEach(([x, y], corner) => {
      facets.lineTo(x, y);
      const [from, to] = [corners.at(corner - 1), corners[corner]];
      if (drawn.has(to * mesh.length + from)) return; // by the triangle on its other side
      drawn.add(from * mesh.length + to);
      wires.moveTo(mesh[from][0], mesh[from][1]);
      wires.lineTo(x, y);
    });
  }
  return shades;
}

/** Each is cut off by its lids, so that a blink covers it. */
export function drawIrises(pen, face, unit) {
  for (const { pupil, lids } of openEyes(face)) {
    const [[x, y], ...rim] = face.mesh.slice(pupil, pupil + 5);
    const radius = Math.max(...rim.map((point) => Math.hypot(point[0] - x, point[1] - y)));
    pen.save();
    pen.beginPath();
    for (const point of face.landmarks.slice(...lids)) pen.lineTo(...point);
    pen.clip();
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    Object.assign(pen, { strokeStyle: "#fff", lineWidth: 1.25 * unit }).stroke();
    pen.restore();
  }
}

export function drawGaze(pen, face, unit) {
  const [yaw, pitch] = [face.gaze.yaw, face.gaze.pitch].map((degrees) => (degrees * Math.PI) / 180);
  const reach = 0.9 * face.box.width;
  const radius = Math.min(Math.max(face.box.width / 70, unit), 4 * unit);
  for (const { pupil, lids } of openEyes(face)) {
    const [x, y] = face.mesh?.[pupil] ?? meanOf(face.landmarks.slice(...lids));
    const end = [x + reach * Math.sin(yaw) * Math.cos(pitch), y - reach * Math.sin(pitch)];
    const beam = pen.createLinearGradient(x, y, ...end);
    beam.addColorStop(0, `rgb(${GAZE} / 0.15)`);
    beam.addColorStop(1, `rgb(${GAZE})`);
    pen.beginPath();
    pen.moveTo(x, y);
    pen.lineTo(...end);
    Object.assign(pen, { strokeStyle: beam, lineWidth: radius }).stroke();
    pen.beginPath();
    pen.arc(...end, radius, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: `rgb(${GAZE})` }).fill();
  }
}

function openEyes({ openness }) {
  return EYES.filter((_, side) => [openness.right_eye, openness.left_eye][side] > 0.3);
}

function meanOf(points) {
  return [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
}

/** Of unit length, out of the face. */
function normalOf(a, b, c) {
  const [u, v] = [b, c].map((corner) => corner.map((value, axis) => value - a[axis]));
  const normal = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
  const length = Math.hypot(...normal);
  return normal.map((value) => value / length);
}
