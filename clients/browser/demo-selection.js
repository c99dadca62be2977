// Which face the panel describes. It goes by id, so a neighbour who passes cannot take its place.

const SEEK_MS = 3000; // for the service to take up a face that was chosen by its box
const HOLD_MS = 3000; // for a chosen face to come back into sight

const centre = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });
const distance = ({ box }, { x, y }) => Math.hypot(centre(box).x - x, centre(box).y - y);

/** The nearest face whose centre is within `reach` times its height of the point. */
export function faceAt(faces, point, reach = 0.5) {
  const near = faces.filter((face) => distance(face, point) < reach * face.box.height);
  return near.sort((a, b) => distance(a, point) - distance(b, point))[0];
}

export class Selection {
  id = null;
  box = null; // where it was last seen
  isChosen = false; // by the user, and not just the first
  #seekUntil = 0;
  #holdUntil = 0;

  /** A face that is not followed yet has no id, and gets that of the face that turns up there. */
  choose(box, id = null) {
    Object.assign(this, { id, box, isChosen: true });
    this.#holdUntil = this.#seekUntil = performance.now() + SEEK_MS;
  }

  /** The selected face of this result, if it is in sight. */
  update(faces) {
    const now = performance.now();
    let face = faces.find(({ id }) => id === this.id);
    if (!face && now < this.#seekUntil) {
      face = faceAt(faces, centre(this.box));
      if (face) this.#seekUntil = 0;
    }
    if (!face && !(this.isChosen && now < this.#holdUntil)) {
      [face, this.id, this.isChosen] = [faces[0], null, false];
    }
    if (face) [this.id, this.box, this.#holdUntil] = [face.id, face.box, now + HOLD_MS];
    return face;
  }

  /** The face after the selected one, from left to right. */
  nextOf(faces) {
    const row = faces.toSorted((a, b) => a.box.x - b.box.x);
    const current = this.box ? row.indexOf(faceAt(row, centre(this.box))) : -1;
    return row[(current + 1) % row.length];
  }
}
