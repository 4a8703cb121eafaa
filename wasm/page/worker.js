// Runs the Go program off the page's thread. Go's own wasm_exec.js comes before this script.
import { fromBase64, inflate } from "./base64.js";

/**
 * @type {{
 *   Go: new () => {importObject: WebAssembly.Imports, run: (instance: WebAssembly.Instance) => Promise<void>},
 *   coppice: (command: string, ...args: unknown[]) => {result?: unknown, error?: string},
 * }}
 */
const scope = /** @type {never} */ (globalThis);

/** @param {string} program */
async function startGo(program) {
  const go = new scope.Go();
  const { instance } = await WebAssembly.instantiate(await inflate(fromBase64(program)), go.importObject);
  void go.run(instance);
}

/**
 * @param {string} command
 * @param {unknown[]} args
 */
async function answer(command, args) {
  if (command === "load") return scope.coppice(command, new Uint8Array(await /** @type {File} */ (args[0]).arrayBuffer()));
  return scope.coppice(command, ...args);
}

/** One message holds the program, and all others wait for it to start. */
const started = new Promise((resolve) =>
  addEventListener("message", ({ data }) => "program" in data && resolve(data.program)),
).then(startGo);

addEventListener("message", async ({ data: { id, command, args } }) => {
  if (!command) return;
  try {
    await started;
    postMessage({ id, ...(await answer(command, args)) });
  } catch (problem) {
    postMessage({ id, error: problem instanceof Error ? problem.message : String(problem) });
  }
});
