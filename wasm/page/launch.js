// Starts a Go program in a worker.
import { embedded, whole } from "./carried.js";

/** @typedef {{worker: Worker, stopped: Promise<Error>}} Launched `stopped` gives the reason, if the worker ever fails. */

/** @type {string | undefined} */
let workerURL;

/**
 * The worker starts while the browser reads the program. It can be asked questions at once.
 * @param {"#program" | "#trainer"} program
 * @returns {Launched}
 */
export function launch(program) {
  workerURL ??= URL.createObjectURL(new Blob([embedded(document.getElementById("worker"))], { type: "text/javascript" }));
  const worker = new Worker(workerURL);
  const stopped = new Promise((resolve) => {
    worker.addEventListener("error", (event) => resolve(new Error(event.message || "the browser stopped the worker")));
    whole(program)
      .then((carrier) => worker.postMessage({ program: embedded(carrier) }))
      .catch(resolve);
  });
  return { worker, stopped };
}
