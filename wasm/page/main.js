// Starts the page, and decides what becomes of each file.
import { fromBase64 } from "./base64.js";
import { embedded, whole } from "./carried.js";
import { byId } from "./dom.js";
import { Engine } from "./engine.js";
import { acceptFiles, checkFile, isTable } from "./files.js";
import { firstScreen } from "./firstscreen.js";
import { plural } from "./format.js";
import { TRAINS, setPageStamp } from "./fragment.js";
import { range } from "./lists.js";
import { reason, say } from "./messages.js";
import { pairWith, readRows, sourceOf } from "./rows.js";
import { Session } from "./session.js";
import { Shell } from "./shell.js";
import { Trainer } from "./train.js";

/** @import { Launched } from "./launch.js" */

/** The style sheet shows the picture for browsers without scripts unless this says otherwise. */
const page = document.documentElement.dataset;

/** @param {Shell} shell @param {File} file */
async function openTable(shell, file) {
  const { session, trainer } = shell;
  if (trainer?.element.isConnected) return trainer.open(file);
  if (!session) throw new Error("open a model first");
  const source = { name: file.name, file };
  const read = await readRows(session, source, { startColumns: session.startColumns });
  session.takeRows(source, read);
  if (session.other) session.other = await pairWith(session, session.other);
  shell.show(session);
  const { view } = session.state;
  const stays = view === "performance" || (view === "compare" && session.other);
  session.set({ view: stays ? view : "whatif" });
  return session.state.view === "whatif" ? "" : [`Read ${plural(read.rows, "row")} from ${file.name}.`, ...read.notes].join(" ");
}

/**
 * Has a new model read the rows that were at hand, and returns what there is to say about that.
 * @param {Session} old
 * @param {Session} session
 */
async function carryRows(old, session) {
  if (!old.sample) return "";
  const rowsName = `rows of ${old.sample.name || "the page"}`;
  try {
    const source = await sourceOf(old);
    const read = await readRows(session, source);
    session.takeRows(source, read);
    if (old.sample.starts.length > 0 && read.sample.starts.length === 0)
      read.notes.push("They had start margins, which this model does not take, so they start from its base score.");
    return read.notes.length > 0 ? [`${session.name} has read the ${rowsName}.`, ...read.notes].join(" ") : "";
  } catch (problem) {
    return `${session.name} cannot read the ${rowsName}, so they are closed: ${reason(problem)}.`;
  }
}

/** @param {Shell} shell @param {File} file @param {boolean} compare */
async function openModel(shell, file, compare) {
  const model = await Engine.openFile(file);
  const old = shell.session;
  if (old && compare) {
    const other = await pairWith(old, model);
    old.other?.engine.close();
    old.other = other;
    old.state = { ...old.state, otherEdits: new Map() };
    shell.show(old);
    old.set({ view: "compare" });
    return "";
  }
  const session = new Session(model, null, null, "");
  const message = old ? await carryRows(old, session) : "";
  old?.other?.engine.close();
  old?.engine.close();
  shell.show(session);
  session.set({});
  return message;
}

/** @param {import("./engine.js").Model} model @param {Content} content @param {string} fragment */
function sessionOf(model, { rows, run, performance }, fragment) {
  const floats = (/** @type {string} */ text) => new Float32Array(fromBase64(text).buffer);
  const sample = rows && {
    ...rows,
    values: floats(rows.values),
    starts: floats(rows.starts),
    unknownAt: Int32Array.from(rows.unknownAt),
    columns: range(model.info.features.length),
  };
  const session = new Session(model, sample, run, fragment);
  session.performance = performance && JSON.parse(JSON.stringify(performance), (_, value) => value ?? NaN);
  session.scoredName = rows?.name ?? "";
  session.startColumns = rows?.startColumns ?? [];
  return session;
}

/** @param {unknown} problem */
function giveUp(problem) {
  page.state = "failed";
  say("");
  document.getElementById("progress")?.remove();
  byId("static-reason").textContent = `The interactive viewer could not start: ${reason(problem)}.`;
}

/**
 * The session may come before its engine has the model.
 * @param {Launched} launched
 */
async function openEmbedded(launched) {
  const progress = byId("progress");
  const engine = Engine.openEmbedded(launched, (pieces) => progress.setAttribute("value", String(pieces)));
  engine.unpacking?.then(() => progress.remove(), giveUp);
  const known = await firstScreen();
  const info = known?.info ?? (await engine.call("summary"));
  /** @type {Content} */
  const content = JSON.parse(embedded(byId("content")));
  const session = sessionOf({ name: content.title, engine, info }, content, location.hash);
  if (known) session.trends = known.trends;
  return session;
}

/** @param {Shell} shell */
function newTrainer(shell) {
  return new Trainer({
    chooseFile: shell.choose.table,
    explore: () => shell.session?.set({ view: "overview" }),
    async adopt(file, content) {
      const session = sessionOf(await Engine.openFile(file), content, "#view=train");
      shell.session?.other?.engine.close();
      shell.session?.engine.close();
      shell.show(session);
      return session.info.bestRounds;
    },
  });
}

async function start() {
  if (typeof WebAssembly === "undefined") throw new Error("this browser has WebAssembly turned off");
  const { launched } = /** @type {{launched?: Launched}} */ (document.currentScript);
  const session = launched ? await openEmbedded(launched) : null;
  if (TRAINS) await whole("#samples");
  if (page.state === "failed") return;
  let queue = session?.engine.unpacking?.catch(() => {}) ?? Promise.resolve();
  /**
   * Of files that come together the first model is opened, any other is compared with it, and a table is read for them.
   * @param {File[]} files
   * @param {boolean} compare
   */
  async function take(files, compare) {
    page.state = "reading";
    const kinds = await Promise.all(files.map(async (file) => ({ file, table: await isTable(file).catch(() => false) })));
    let [models, failed] = [0, false];
    const messages = [];
    for (const { file, table } of kinds.sort((a, b) => Number(a.table) - Number(b.table))) {
      say(`Reading ${file.name}…`);
      try {
        await checkFile(file, table);
        const message = await (table ? openTable(shell, file) : openModel(shell, file, compare || models > 0));
        // What a model made of the old rows is no news once there are new ones.
        if (table || !kinds.some((kind) => kind.table)) messages.push(message);
        if (!table) models++;
      } catch (problem) {
        failed = true;
        messages.push(`${file.name} was not opened: ${reason(problem)}.`);
      }
    }
    say(messages.join(" ").trim(), failed);
    page.state = "ready";
  }
  const situation = () => ({ canCompare: shell.session !== null, comparing: shell.session?.state.view === "compare" });
  /** @type {Shell} */
  const shell = new Shell(acceptFiles((files, compare) => void (queue = queue.then(() => take(files, compare))), situation));
  if (TRAINS) shell.trainer = newTrainer(shell);
  page.state = "ready";
  if (!session) return shell.invite();
  setPageStamp(session.stamp);
  shell.show(session);
  say(session.misfit, true);
}

start().catch(giveUp);
