// Runs in the page: streams the camera through the browser module, and times what comes back.
async ({ transport, seconds }) => {
  const { FaceStream } = await import("/static/steadyface.js");
  const video = document.body.appendChild(document.createElement("video"));
  video.muted = true;
  video.srcObject = await navigator.mediaDevices.getUserMedia({ video: true });
  await video.play();

  const startedAt = performance.now();
  const stream = new FaceStream(video, { transport });
  const report = { delays_ms: [], dropped: 0 };
  stream.addEventListener("result", ({ detail }) => {
    if (detail.faces.length) report.first_ms ??= performance.now() - startedAt;
  });
  stream.addEventListener("frame", ({ detail }) => {
    report.delays_ms.push(detail.delayMs);
    report.dropped = detail.dropped;
  });
  await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  stream.stop();
  return report;
};
