// Stands in for the page's cameras with one that plays these JPEGs in a loop, 30 a second.
function plugInCamera(jpegs) {
  const devices = navigator.mediaDevices;
  if (!devices) return;
  const camera = (window.camera = { isPluggedIn: !location.search.includes("unplugged") });
  const blobOf = (text) => new Blob([Uint8Array.from(atob(text), (each) => each.charCodeAt(0))]);

  devices.enumerateDevices = async () => {
    const desk = { kind: "videoinput", label: "Desk camera", deviceId: "desk" };
    return camera.isPluggedIn ? [desk] : [];
  };
  devices.getUserMedia = async () => {
    if (!camera.isPluggedIn) throw new DOMException("no camera", "NotFoundError");
    const frames = await Promise.all(jpegs.map((text) => createImageBitmap(blobOf(text))));
    const canvas = document.createElement("canvas");
    Object.assign(canvas, { width: frames[0].width, height: frames[0].height });
    const pen = canvas.getContext("2d");
    let count = 0;
    setInterval(() => pen.drawImage(frames[count++ % frames.length], 0, 0), 1000 / 30);
    return canvas.captureStream();
  };
}
