// Tells the user what happened, and runs work whose failure they should hear of.
import { CLOSE, byId, fill, h, iconButton } from "./dom.js";

/**
 * Replaces the message under the page's heading. An empty one removes it.
 * @param {string} text
 */
export function say(text, isProblem = false) {
  const message = h(
    "div",
    { role: isProblem ? "alert" : "status" },
    h("p", {}, text),
    iconButton(CLOSE, "Dismiss", () => say("")),
  );
  fill(byId("message"), text !== "" && message);
}

/** @param {unknown} problem */
export function reason(problem) {
  return problem instanceof Error ? problem.message : String(problem);
}

/**
 * Returns a function that runs job, or, while it is running, runs it once more afterwards. A long
 * job asks whether it is stale, to make way for that next run. The element is marked busy meanwhile.
 * @param {Element} element
 * @param {(stale: () => boolean) => Promise<void>} job
 */
export function latest(element, job) {
  let [running, again] = [false, false];
  return async () => {
    again = true;
    if (running) return;
    running = true;
    element.setAttribute("aria-busy", "true");
    while (again) {
      again = false;
      await job(() => again).catch((problem) => say(reason(problem), true));
    }
    element.removeAttribute("aria-busy");
    running = false;
  };
}
