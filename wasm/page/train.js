// Trains a model on the reader's own file, in a page that was exported with a trainer.
import { fromBase64 } from "./base64.js";
import { embedded } from "./carried.js";
import { showChart } from "./chart.js";
import { button, byId, card, download, fill, h, name, note } from "./dom.js";
import { Engine } from "./engine.js";
import { count, number, plural } from "./format.js";
import { launch } from "./launch.js";
import { reason, say } from "./messages.js";
import { curveCharts } from "./run.js";
import { trainingForm } from "./trainform.js";

/**
 * @typedef {object} Host What the trainer needs of the rest of the page.
 * @property {() => void} chooseFile
 * @property {(file: File, content: Content) => Promise<number>} adopt Shows a model, and returns its best round.
 * @property {() => void} explore
 */

/** A view that outlives the sessions, since each run makes a new one. */
export class Trainer {
  element = h("div", { id: "trainer-view" });
  /** @type {Engine | null} Each file has a worker of its own, which takes a run under way with it. */
  #engine = null;
  #host;

  /** @param {Host} host */
  constructor(host) {
    this.#host = host;
    this.#invite();
  }

  refresh() {}

  #invite() {
    /** @type {Record<"Name" | "CSV" | "Label" | "About", string>[]} */
    const samples = JSON.parse(embedded(byId("samples"))) ?? [];
    const offers = samples.map((sample) => {
      const file = new File([fromBase64(sample.CSV)], sample.Name);
      const open = () =>
        this.open(file, sample.Label).catch((problem) => say(`${file.name} was not opened: ${reason(problem)}.`, true));
      return h("li", {}, button(sample.Name, open, { class: "link" }), note(sample.About));
    });
    const invitation = h(
      "div",
      { class: "invitation" },
      h("h2", {}, "Drop a CSV file to train a model"),
      h("p", {}, "The file is read, and the model trained, in this browser. Nothing is sent anywhere."),
      button("Choose a CSV file", this.#host.chooseFile, { class: "primary" }),
      offers.length > 0 && h("div", { id: "train-samples" }, h("h3", {}, "Or try a sample"), h("ul", {}, ...offers)),
    );
    fill(this.element, invitation);
  }

  /** @param {File} file @param {string} label The column that is chosen at first. */
  async open(file, label = "") {
    const engine = new Engine(launch("#trainer"));
    this.element.setAttribute("aria-busy", "true");
    try {
      const table = await engine.call("openTable", file.name, new Uint8Array(await file.arrayBuffer()));
      this.#engine?.close();
      this.#engine = engine;
      fill(this.element, this.#workbench(engine, table, label));
    } catch (problem) {
      engine.close();
      throw problem;
    } finally {
      this.element.removeAttribute("aria-busy");
    }
    return "";
  }

  /** @param {Engine} engine @param {TrainingFile} table @param {string} label */
  #workbench(engine, table, label) {
    const { fields, settings } = trainingForm(table, label);
    let stopping = false;
    const start = button("Train", () => fields.form?.reportValidity() && train(), { id: "train-start", class: "primary" });
    const stop = button("Stop", () => (stopping = stop.disabled = true), { id: "train-stop", hidden: true });
    const status = h("p", { id: "train-status" }, "Choose the column to predict, and press Train.");
    const progress = h("progress", { hidden: true, "aria-label": "Training" });
    const [curves, result] = [h("div", { id: "train-curves", class: "stack" }), h("div", { class: "stack" })];

    /** @param {Run} run @param {number} best */
    function draw(run, best) {
      for (const [i, spec] of curveCharts(run, best).entries()) {
        const host = /** @type {HTMLElement} */ (curves.children[2 * i + 1] ?? addChart(spec.metric));
        showChart(host, { ...spec, height: 260 });
      }
    }
    /** @param {string} metric */
    function addChart(metric) {
      curves.append(h("h3", {}, metric));
      return curves.appendChild(h("div"));
    }
    /** @param {boolean} running */
    function setRunning(running) {
      fields.disabled = start.hidden = running;
      stop.hidden = progress.hidden = !running;
      stopping = stop.disabled = false;
      (running ? stop : start).focus({ preventScroll: true });
    }

    const train = async () => {
      const chosen = settings();
      setRunning(true);
      fill(curves);
      fill(result);
      progress.removeAttribute("value");
      fill(status, "Reading the rows…").scrollIntoView({ block: "nearest" });
      try {
        await engine.call("startRun", JSON.stringify(chosen));
        let state;
        do {
          state = await engine.call(stopping ? "stopRun" : "advance");
          progress.value = state.done / chosen.rounds;
          fill(status, `Round ${count(state.done)} of ${count(chosen.rounds)}`);
          draw(state.run, 0);
        } while (!state.finished);
        const outcome = await engine.call("outcome");
        const file = new File([outcome.model], outcome.name, { type: "application/json" });
        const best = await this.#host.adopt(file, outcome.content);
        draw(state.run, best);
        const verb = state.done === chosen.rounds ? "Finished" : "Stopped";
        const used = best > 0 && best < state.done ? ` The model predicts from the first ${count(best)}, which scored best.` : "";
        fill(status, `${verb} after ${plural(state.done, "round")}, in ${number(state.run.seconds, 2)} s.${used}`);
        fill(result, ...this.#result(file, outcome));
      } catch (problem) {
        fill(status, h("span", { role: "alert" }, `No model was trained: ${reason(problem)}.`));
        fields.querySelector("details")?.setAttribute("open", "");
      }
      setRunning(false);
    };

    // A sandboxed frame may not submit forms, so this one only checks its fields.
    const form = h("form", { submit: (/** @type {Event} */ event) => event.preventDefault() }, fields);
    const another = button("Choose another", this.#host.chooseFile, { class: "link" });
    return h(
      "div",
      { class: "sided" },
      card("train-form", name(table.name), another, form, h("div", { class: "actions" }, start, stop)),
      card("train-run", "Training", null, progress, status, curves, result),
    );
  }

  /** @param {File} file @param {TrainingOutcome} outcome */
  #result(file, { command, warnings }) {
    return [
      h(
        "div",
        { class: "actions" },
        button("Explore the model", this.#host.explore, { id: "train-explore", class: "primary" }),
        button("Download", () => download(file.name, file), { id: "train-download" }),
      ),
      warnings && h("ul", { id: "train-warnings" }, ...warnings.map((text) => h("li", {}, text))),
      note("This command trains the same model, byte for byte:"),
      h("code", { id: "train-command" }, command),
    ];
  }
}
