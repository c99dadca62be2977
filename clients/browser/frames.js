// Copying frames, at the size at which they are sent.

const MAX_SIDE_PX = 1280;

export function sendingSize({ videoWidth, videoHeight }) {
  const scale = Math.min(1, MAX_SIDE_PX / Math.max(videoWidth, videoHeight));
  return [Math.round(videoWidth * scale), Math.round(videoHeight * scale)];
}

export function paint(canvas, source, [width, height]) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d", { alpha: false }).drawImage(source, 0, 0, width, height);
}
