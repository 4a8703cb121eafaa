// Finds what the page carries, while the browser may still be reading the rest of it.

const loading = () => document.readyState === "loading";

/** Resolves when the browser has read more of the page, or all of it. */
function moreRead() {
  return new Promise((resolve) => {
    const observer = new MutationObserver(done);
    function done() {
      observer.disconnect();
      document.removeEventListener("readystatechange", done);
      resolve(undefined);
    }
    observer.observe(document, { childList: true, subtree: true });
    document.addEventListener("readystatechange", done);
  });
}

/**
 * The first element that matches, once all of its text is there, or null if the page ends without one.
 * @param {string} selector
 */
export async function whole(selector) {
  while (loading() && !document.querySelector(selector)?.nextElementSibling) await moreRead();
  return document.querySelector(selector);
}

/** @param {Element | null} element A script or template that carries data. */
export function embedded(element) {
  if (!element) throw new Error("the page’s file is damaged, or was cut short");
  return (element instanceof HTMLTemplateElement ? element.content : element).textContent ?? "";
}
