// Talks to the Go program. Each model has a worker of its own, so that a file which exhausts
// memory cannot harm the model on show, and closing a model frees all that it held.
import { fromBase64, inflate } from "./base64.js";
import { embedded, whole } from "./carried.js";
import { rememberSpellings } from "./format.js";
import { launch } from "./launch.js";

/** @import { Launched } from "./launch.js" */

/** How many pieces may wait for the worker. They keep it busy while this thread reads the page. */
const PIECES_AHEAD = 6;

export class Engine {
  /** @type {Map<number, {resolve: (result: never) => void, reject: (error: Error) => void}>} */
  #waiting = new Map();
  #lastId = 0;
  #worker;
  /** @type {Error | undefined} */
  #failure;
  /** @type {Promise<void> | undefined} It is set while the page's own model is being unpacked. */
  unpacking;

  /** @param {Launched} launched */
  constructor({ worker, stopped }) {
    this.#worker = worker;
    this.#worker.addEventListener("message", ({ data }) => {
      const caller = this.#waiting.get(data.id);
      this.#waiting.delete(data.id);
      rememberSpellings(data.spelled ?? []);
      if (data.error === undefined) caller?.resolve(/** @type {never} */ (data.result));
      else caller?.reject(new Error(data.error));
    });
    void stopped.then((failure) => {
      this.#failure = failure;
      for (const caller of this.#waiting.values()) caller.reject(failure);
    });
  }

  /**
   * @template {keyof Commands} C
   * @param {C} command
   * @param {Parameters<Commands[C]>} args Byte arrays are handed over, and are empty afterwards.
   * @returns {Promise<ReturnType<Commands[C]>>}
   */
  call(command, ...args) {
    return this.unpacking?.then(() => this.#send(command, args)) ?? this.#send(command, args);
  }

  /** @param {keyof Commands} command @param {unknown[]} args @returns {Promise<never>} */
  #send(command, args) {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      this.#waiting.set(++this.#lastId, { resolve, reject });
      this.#worker.postMessage(
        { id: this.#lastId, command, args },
        args.flatMap((arg) => (arg instanceof Uint8Array ? [arg.buffer] : [])),
      );
    });
  }

  /** Calls that are under way never return. */
  close() {
    this.#worker.terminate();
  }

  /**
   * @param {File} file
   * @returns {Promise<Model>}
   */
  static async openFile(file) {
    const engine = new Engine(launch("#program"));
    try {
      return { name: file.name, engine, info: await engine.call("load", file) };
    } catch (problem) {
      engine.close();
      throw problem;
    }
  }

  /**
   * Starts to open the page's own model. Calls wait for that.
   * @param {Launched} launched
   * @param {(pieces: number) => void} progress
   */
  static openEmbedded(launched, progress) {
    const engine = new Engine(launched);
    engine.unpacking = engine.#unpack(progress).then(() => (engine.unpacking = undefined));
    return engine;
  }

  /**
   * This thread reads and inflates the pieces while the worker starts, and unpacks them.
   * @param {(pieces: number) => void} progress
   */
  async #unpack(progress) {
    /** @type {Promise<void>[]} */
    const calls = [];
    for (let piece = await whole(".piece"); piece; piece = await whole(".piece")) {
      const bytes = new Uint8Array(await inflate(fromBase64(embedded(piece))));
      piece.remove();
      const count = calls.length + 1;
      calls.push(this.#send("addPiece", [bytes]).then(() => progress(count)));
      // A failure is thrown when the call is awaited.
      calls[count - 1].catch(() => {});
      await calls.at(-PIECES_AHEAD);
    }
    await Promise.all([...calls, this.#send("loadPieces", [])]);
  }
}

/** @typedef {{name: string, engine: Engine, info: Summary}} Model */
