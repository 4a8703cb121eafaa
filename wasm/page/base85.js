// Reads what wasm/base85.go writes.

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%()*+,-./:;=?@[]^_|~";

/** @param {string} text */
export function fromBase85(text) {
  const values = Uint8Array.from({ length: 128 }, (_, code) => DIGITS.indexOf(String.fromCharCode(code)));
  const words = new Uint32Array(Math.ceil(text.length / 5));
  // The digits that a short last group lacks are zeros.
  const digits = new Uint8Array(5 * words.length);
  new TextEncoder().encodeInto(text, digits);
  digits.fill(DIGITS.charCodeAt(0), text.length);
  for (let i = 0, at = 0; i < words.length; i++, at += 5) {
    const high = (values[digits[at + 4]] * 85 + values[digits[at + 3]]) * 85 + values[digits[at + 2]];
    words[i] = Math.imul(high, 85 * 85) + values[digits[at + 1]] * 85 + values[digits[at]];
  }
  return new Uint8Array(words.buffer, 0, text.length - words.length);
}

/** @param {string} text Base85 of gzip. */
export async function inflate(text) {
  const zipped = fromBase85(text);
  const stream = new DecompressionStream("gzip");
  const writer = stream.writable.getWriter();
  const [, , raw] = await Promise.all([writer.write(zipped), writer.close(), new Response(stream.readable).arrayBuffer()]);
  return raw;
}
