// Reads what wasm/base85.go writes.

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%()*+,-./:;=?@[]^_|~";

/** @param {string} text */
export function fromBase85(text) {
  const values = Uint8Array.from({ length: 128 }, (_, code) => DIGITS.indexOf(String.fromCharCode(code)));
  const words = new Uint32Array(Math.ceil(text.length / 5));
  for (let i = 0; i < words.length; i++) {
    let word = 0;
    for (let at = Math.min(5 * i + 5, text.length) - 1; at >= 5 * i; at--) word = (word * 85 + values[text.charCodeAt(at)]) | 0;
    words[i] = word;
  }
  return new Uint8Array(words.buffer, 0, text.length - words.length);
}

/** @param {string} text Base85 of gzip. */
export function inflate(text) {
  const stream = new Blob([fromBase85(text)]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer();
}
