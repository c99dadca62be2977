// A result that is too large for one message of the data channel comes in parts.

/** Gives a function that takes each message, and gives back whatever is now whole, or null. */
export function joiner() {
  let faces = [];
  let next = null; // the frame and part that must follow, or else one was lost

  return ({ part, parts, ...reply }) => {
    if (parts === undefined) return reply;
    if (part === 0) faces = [];
    else if (reply.frame !== next?.frame || part !== next.part) return null;
    faces.push(...reply.faces);
    next = { frame: reply.frame, part: part + 1 };
    return next.part === parts ? { ...reply, faces } : null;
  };
}
