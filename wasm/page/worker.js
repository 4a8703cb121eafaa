// Runs the Go program off the page's thread. Go's own wasm_exec.js comes before this script.
import { fromBase85 } from "./base85.js";

/**
 * @type {{
 *   Go: new () => {importObject: WebAssembly.Imports, run: (instance: WebAssembly.Instance) => Promise<void>},
 *   coppice: (command: string, ...args: unknown[]) => {result?: unknown, error?: string},
 * }}
 */
const scope = /** @type {never} */ (globalThis);

/** @param {string} text Base85 of gzip. */
async function inflate(text) {
  const stream = new Blob([fromBase85(text)]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @param {string} program */
async function startGo(program) {
  const go = new scope.Go();
  const { instance } = await WebAssembly.instantiate(await inflate(program), go.importObject);
  void go.run(instance);
}

/**
 * @param {string} command
 * @param {unknown[]} args
 */
async function answer(command, args) {
  if (command !== "start") return scope.coppice(command, ...args);
  const [program, source] = /** @type {[string, string | File]} */ (args);
  const packed = typeof source === "string";
  const [file] = await Promise.all([packed ? inflate(source) : source.arrayBuffer().then((b) => new Uint8Array(b)), startGo(program)]);
  return scope.coppice("load", file, packed);
}

addEventListener("message", async ({ data: { id, command, args } }) => {
  try {
    postMessage({ id, ...(await answer(command, args)) });
  } catch (problem) {
    postMessage({ id, error: problem instanceof Error ? problem.message : String(problem) });
  }
});
