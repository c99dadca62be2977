// What went wrong, and what to do about it. `offer` is the id of the controls that go with it.

export const INSECURE_ORIGIN = {
  title: "The camera needs a secure address",
  text:
    "Browsers give the camera only to https:// pages and to localhost. Start the server with " +
    "--tls-certificate and --tls-key, or open it as localhost. A video file works here too.",
};

export const UNPLAYABLE_FILE = {
  title: "This browser cannot play that file",
  text: "Choose an MP4 (H.264) or WebM video, or run steadyface track on it.",
};

export const DAMAGED_FILE = {
  title: "The file is damaged",
  text: "The browser cannot play it beyond this point. steadyface track reads past the damage.",
};

export const CAMERA_GONE = {
  title: "The camera has stopped",
  text: "It was unplugged, or its permission was withdrawn.",
};

const NO_CAMERA = { title: "No camera was found", text: "Plug one in, or open a video file." };
const CAMERA_FAULTS = {
  NotAllowedError: {
    title: "The camera is blocked",
    text: "Allow it in the site settings, beside the address, and try again. Or open a video file.",
  },
  NotReadableError: {
    title: "The camera is busy",
    text: "Close the other program that uses it, and try again.",
  },
  NotFoundError: NO_CAMERA,
  OverconstrainedError: NO_CAMERA,
};

export function cameraNotice(error) {
  return CAMERA_FAULTS[error.name] ?? { title: "The camera did not start", text: error.message };
}

/** What to say of a stream's status, if anything. */
export function serviceNotice({ state, error }, hadKey) {
  if (state === "reconnecting") {
    const title = error.status === 503 ? "The server is full" : "The server does not answer";
    return { title, text: `${sentence(error.message)} This page keeps trying.`, offer: null };
  }
  if (state !== "failed") return null;
  if (error.status !== 401) {
    return { title: "Not connected", text: sentence(error.message), offer: "reconnect" };
  }
  return {
    title: hadKey ? "The server does not know this key" : "This server needs a key",
    text: "Open the link that it printed when it started, or enter a key from STEADYFACE_API_KEYS.",
    offer: "key-form",
  };
}

const sentence = (text) => text.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");
