// Talks to the Go program. Each model has a worker of its own, so that a file which exhausts
// memory cannot harm the model on show, and closing a model frees all that it held.
import { byId } from "./dom.js";

/** @type {string | undefined} */
let workerURL;

/** @param {string} id */
export function embedded(id) {
  return byId(id).textContent ?? "";
}

export class Engine {
  /** @type {Map<number, {resolve: (result: never) => void, reject: (error: Error) => void}>} */
  #waiting = new Map();
  #lastId = 0;
  #worker;

  constructor() {
    workerURL ??= URL.createObjectURL(new Blob([embedded("worker")], { type: "text/javascript" }));
    this.#worker = new Worker(workerURL);
    this.#worker.addEventListener("message", ({ data }) => {
      const caller = this.#waiting.get(data.id);
      this.#waiting.delete(data.id);
      if (data.error === undefined) caller?.resolve(/** @type {never} */ (data.result));
      else caller?.reject(new Error(data.error));
    });
    this.#worker.addEventListener("error", (event) => {
      for (const caller of this.#waiting.values()) caller.reject(new Error(event.message || "the browser stopped the worker"));
      this.#waiting.clear();
    });
  }

  /**
   * @param {string} command
   * @param {unknown[]} args
   * @returns {Promise<never>}
   */
  #send(command, args) {
    return new Promise((resolve, reject) => {
      this.#waiting.set(++this.#lastId, { resolve, reject });
      this.#worker.postMessage({ id: this.#lastId, command, args });
    });
  }

  /**
   * @template {keyof Commands} C
   * @param {C} command
   * @param {Parameters<Commands[C]>} args
   * @returns {Promise<ReturnType<Commands[C]>>}
   */
  call(command, ...args) {
    return this.#send(command, args);
  }

  /** Calls that are under way never return. */
  close() {
    this.#worker.terminate();
  }

  /**
   * @param {string} name
   * @param {string | File} source The page's own model, or a model file.
   * @returns {Promise<Model>}
   */
  static async open(name, source) {
    const engine = new Engine();
    try {
      return { name, engine, info: await engine.#send("start", [embedded("program"), source]) };
    } catch (problem) {
      engine.close();
      throw problem;
    }
  }
}

/** @typedef {{name: string, engine: Engine, info: Summary}} Model */
