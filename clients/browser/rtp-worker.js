// Passes encoded frames on unchanged, and tells the page the RTP timestamp of each, and when.

self.onrtctransform = ({ transformer: { readable, writable } }) => {
  const tell = new TransformStream({
    transform(frame, controller) {
      const rtpTimestamp = frame.getMetadata().rtpTimestamp ?? frame.timestamp;
      controller.enqueue(frame);
      self.postMessage({ rtpTimestamp, workerTime: performance.now() });
    },
  });
  readable.pipeThrough(tell).pipeTo(writable);
};
