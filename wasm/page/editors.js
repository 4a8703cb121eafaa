// The controls in which one value of a row is edited.
import { fill, h, svg } from "./dom.js";
import { matching } from "./search.js";
import { valueText } from "./words.js";

/** @import { Model } from "./engine.js" */

/**
 * @typedef {object} Field A feature of one of the models.
 * @property {number} id
 * @property {Pick<Model, "engine" | "info">} model
 * @property {number} feature
 * @property {string[]} further Categories that only the other model knows.
 * @property {(value: number, unknown?: string) => void} edit
 */

/**
 * @typedef {object} Editor
 * @property {HTMLElement[]} controls
 * @property {(value: number, unknown: string | undefined, afresh: boolean) => void} show
 * Unknown names a category that the model reads as missing. Afresh says that a row was just chosen.
 */

/** A longer menu is slow to build, and to search by eye. */
const MAX_MENU = 200;
const MAX_SUGGESTIONS = 50;
const CALENDAR = "M2.5 4h11v9.5h-11zM2.5 7h11M5.5 2.5V5m5-2.5V5";

/** @type {Record<string, string | undefined>} */
const EXAMPLES = {
  date: "a date like 2024-01-31",
  time: "a time like 14:30",
  percentage: "a percentage like 13.5%",
  duration: "a duration like 1h30m",
};

/** @param {Field} field @param {string[]} categories @returns {Editor} */
function menuEditor({ id, further, edit }, categories) {
  const own = h("option", { hidden: true });
  const select = h("select", { id: `field-${id}` }, h("option", { value: "" }, "(missing)"));
  for (const [code, category] of categories.entries()) select.append(h("option", { value: code }, category));
  for (const category of further) select.append(h("option", { value: `?${category}` }, category));
  select.append(own);
  select.addEventListener("change", () => {
    if (select.value.startsWith("?")) edit(NaN, select.value.slice(1));
    else edit(select.value === "" ? NaN : Number(select.value));
  });
  return {
    controls: [select],
    show(value, unknown, afresh) {
      if (afresh) own.hidden = true;
      if (unknown !== undefined && !further.includes(unknown))
        Object.assign(own, { hidden: false, value: `?${unknown}`, text: `${unknown} (unknown)` });
      select.value = unknown !== undefined ? `?${unknown}` : Number.isNaN(value) ? "" : String(value);
      select.title = select.selectedOptions[0]?.text ?? "";
    },
  };
}

/**
 * A text field whose entries count as they are typed. One that is refused takes back what its first
 * keys did, and stays marked until it is mended, or Escape is pressed.
 * @param {Field} field
 * @param {string} advice
 * @param {(text: string) => Promise<{value: number, valid: boolean, unknown?: string}>} read
 * @param {(value: number) => Promise<string>} write
 */
function typedEditor({ id, edit }, advice, read, write) {
  const input = h("input", {
    id: `field-${id}`,
    type: "text",
    placeholder: "missing",
    autocomplete: "off",
    spellcheck: "false",
    "aria-describedby": `problem-${id}`,
  });
  const problem = h("span", { id: `problem-${id}`, class: "problem", role: "alert", hidden: true });
  /** @typedef {{value: number, unknown?: string}} Cell */
  const same = (/** @type {Cell} */ a, /** @type {Cell | null} */ b) => Object.is(a.value, b?.value) && a.unknown === b?.unknown;
  const textOf = async (/** @type {Cell} */ cell) => cell.unknown ?? (Number.isNaN(cell.value) ? "" : write(cell.value));
  /** @type {Cell} What the row holds. */
  let current = { value: NaN };
  /** @type {Cell[]} The edits that the row has yet to show. */
  const sent = [];
  /** @type {Cell | null} What the row held before this entry. */
  let before = null;

  // Steps wait for Go, and must not overtake each other.
  let [steps, waiting] = [Promise.resolve(), 0];
  /** @param {() => unknown} step */
  function inTurn(step) {
    waiting++;
    input.setAttribute("aria-busy", "true");
    const done = () => void (--waiting === 0 && input.removeAttribute("aria-busy"));
    steps = steps.then(step).finally(done).then(undefined, reportError).then();
  }
  /** @param {string} text */
  function mark(text) {
    input.setAttribute("aria-invalid", String(text !== ""));
    Object.assign(problem, { hidden: text === "", textContent: text });
  }
  async function rewrite() {
    const [cell, old] = [current, input.value];
    const text = await textOf(cell);
    if (input.value !== old) return;
    input.value = input.title = text;
    before = null;
    mark("");
  }

  input.addEventListener("beforeinput", () => {
    const replacesAll = input.value !== "" && input.selectionStart === 0 && input.selectionEnd === input.value.length;
    if (replacesAll) inTurn(() => (before = null));
  });
  input.addEventListener("input", () => {
    const text = input.value;
    inTurn(async () => {
      before ??= current;
      const { valid, ...cell } = await read(text);
      const typed = valid ? cell : before;
      sent.push(typed);
      mark(valid ? "" : `Not used: the row still has ${(await textOf(typed)) || "no value"}. ${advice}, or nothing for missing.`);
      edit(typed.value, typed.unknown);
    });
  });
  // A finished entry is shown as it was understood.
  input.addEventListener("change", () => inTurn(() => problem.hidden && rewrite()));
  input.addEventListener("keydown", (event) => event.key === "Escape" && inTurn(rewrite));
  return {
    input,
    problem,
    /** @type {Editor["show"]} */
    show(value, unknown, afresh) {
      // An edit may arrive after the next key, so only a value from elsewhere replaces the text.
      const echo = sent.findIndex((cell) => same({ value, unknown }, cell));
      const fromElsewhere = echo < 0 && !same({ value, unknown }, current);
      sent.splice(0, echo + 1);
      current = { value, unknown };
      if (afresh || fromElsewhere) inTurn(rewrite);
    },
  };
}

/** @param {Field} field @param {string[]} categories @returns {Editor} */
function searchEditor(field, categories) {
  const names = [...categories, ...field.further];
  const suggestions = h("datalist", { id: `categories-${field.id}` });
  const { input, problem, show } = typedEditor(
    field,
    "Type one of the categories",
    async (text) => {
      if (text.trim() === "") return { value: NaN, valid: true };
      const found = names.includes(text) ? [names.indexOf(text)] : matching(names, text);
      const whole = names[found[0]]?.localeCompare(text.trim(), "en", { sensitivity: "base" }) === 0;
      return found[0] < categories.length
        ? { value: found[0], valid: whole }
        : { value: NaN, valid: whole, unknown: names[found[0]] };
    },
    async (value) => categories[value],
  );
  /** @param {string} text */
  function suggest(text) {
    const found = matching(names, text).slice(0, MAX_SUGGESTIONS);
    fill(suggestions, ...found.map((i) => h("option", { value: names[i] })));
  }
  input.setAttribute("list", suggestions.id);
  input.addEventListener("input", () => suggest(input.value));
  input.addEventListener("focus", () => suggest(input.value));
  return { controls: [input, suggestions, problem], show };
}

/**
 * The browser's own date field, of which only the calendar shows.
 * @param {Field} field
 */
function calendar({ model, feature, edit }) {
  const picker = h("input", { type: "date", "aria-label": `Calendar for ${model.info.features[feature].name}` });
  picker.addEventListener("change", async () => {
    picker.setAttribute("aria-busy", "true");
    const { value, valid } = await model.engine.call("parse", feature, picker.value, true);
    if (valid) edit(value);
    picker.removeAttribute("aria-busy");
  });
  const icon = svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: CALENDAR }));
  const element = h("span", { class: "calendar" }, icon, picker);
  /** The field widens for a time of day, and stays so from row to row. @param {string} text */
  function show(text) {
    picker.value = /^\d{4}-\d\d-\d\d/.exec(text)?.[0] ?? "";
    if (text.includes(":")) element.classList.add("timed");
  }
  return { element, show };
}

/**
 * It reaches a little past the outermost thresholds, beyond which nothing changes.
 * @param {Field} field
 */
function slider({ model, feature, edit }) {
  const { use, features } = model.info;
  const [low, high] = [use.low[feature], use.high[feature]];
  if (!(low <= high)) return null;
  const whole = Number.isInteger(low) && Number.isInteger(high) && Number.isInteger(use.typical[feature]);
  const step = Math.max(whole ? 1 : 0, 10 ** Math.floor(Math.log10((high - low || Math.abs(low) || 1) / 50)));
  const bounds = {
    min: ((Math.ceil(low / step) - 1) * step).toPrecision(12),
    max: (Math.ceil(high / step) * step).toPrecision(12),
    step,
  };
  const element = h("input", { type: "range", ...bounds, tabindex: -1, "aria-label": features[feature].name });
  element.addEventListener("input", () => edit(element.valueAsNumber));
  return element;
}

/** @param {Field} field @returns {Editor} */
function numberEditor(field) {
  const { engine, info } = field.model;
  const described = info.features[field.feature];
  // Entries are read as the training file was, so values are shown with its decimal mark.
  const local = (/** @type {string} */ text) =>
    info.decimalComma && !/date|time|duration/.test(described.kind) ? text.replace(".", ",") : text;
  const days = described.kind === "date" ? calendar(field) : null;
  const { input, problem, show } = typedEditor(
    field,
    `Type ${local(EXAMPLES[described.kind] ?? "a number like 2500.5")}`,
    (text) => engine.call("parse", field.feature, text, false),
    async (value) => {
      if (EXAMPLES[described.kind]) await engine.call("spell", field.feature, Float32Array.of(value));
      days?.show(valueText(described, value));
      return local(valueText(described, value));
    },
  );
  const range = slider(field);
  return {
    controls: [input, range, days?.element, problem].flatMap((control) => control ?? []),
    show(value, unknown, afresh) {
      show(value, unknown, afresh);
      if (!range) return;
      range.value = String(value);
      range.classList.toggle("unset", Number.isNaN(value));
    },
  };
}

/** @param {Field} field @returns {Editor} */
export function editor(field) {
  const { features } = field.model.info;
  const { categories, kind, partOf } = features[field.feature];
  if (partOf >= 0) {
    const output = h("output", { id: `field-${field.id}`, title: `Follows ${features[partOf].name}` });
    return { controls: [output], show: (value) => (output.value = valueText(features[field.feature], value)) };
  }
  if (kind === "boolean") return menuEditor(field, ["false", "true"]);
  if (categories.length === 0) return numberEditor(field);
  return (categories.length + field.further.length > MAX_MENU ? searchEditor : menuEditor)(field, categories);
}
