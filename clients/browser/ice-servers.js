// The STUN and TURN servers that a WHIP answer names in its Link headers (RFC 9725, 4.6).

const LINK = /<([^>]*)>((?:"(?:\\.|[^"\\])*"|[^,"])*)/g;
const PARAMETER = /([\w-]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^;\s]*))/g;

export function iceServersIn(header) {
  return [...header.matchAll(LINK)].flatMap(([, urls, text]) => {
    const parameters = [...text.matchAll(PARAMETER)].map(([, name, quoted, bare]) => {
      return [name, bare ?? quoted.replace(/\\(.)/g, "$1")];
    });
    const { rel, username, credential } = Object.fromEntries(parameters);
    // Browsers throw at a TURN server with no login.
    const isUsable = rel === "ice-server" && (!urls.startsWith("turn") || (username && credential));
    return isUsable ? [{ urls, username, credential }] : [];
  });
}
