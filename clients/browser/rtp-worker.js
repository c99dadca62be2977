// Passes encoded frames on unchanged, and gives the page a copy of each with its RTP timestamp.

self.onrtctransform = ({ transformer: { readable, writable } }) => {
  const copy = new TransformStream({
    transform(frame, controller) {
      const rtpTimestamp = frame.getMetadata().rtpTimestamp ?? frame.timestamp;
      const data = frame.data.slice();
      self.postMessage({ rtpTimestamp, type: frame.type, data }, [data]);
      controller.enqueue(frame);
    },
  });
  readable.pipeThrough(copy).pipeTo(writable).catch(() => {}); // It ends with the connection.
};
self.postMessage("ready");
