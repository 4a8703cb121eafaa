// Saves the unfolded part of a tree as a picture, in the colours of the current theme.
import { download, svg } from "./dom.js";
import { FONT, label } from "./drawing.js";

/** @import { Canvas } from "./canvas.js" */

/** Browsers refuse larger canvases. */
const MAX_PNG_SIDE = 16000;
const MAX_PNG_PIXELS = 1e8;
const NOT_XML = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

/**
 * @param {Canvas} canvas
 * @param {string} title
 * @param {"svg" | "png"} format
 */
export async function savePicture({ drawing, marks }, title, format) {
  if (!drawing) return;
  const [width, height] = [Math.max(drawing.width + 48, 360), drawing.height + 84];
  const scale = Math.min(2, MAX_PNG_SIDE / Math.max(width, height), Math.sqrt(MAX_PNG_PIXELS / (width * height)));
  if (format === "png" && scale < 0.6)
    throw new Error("This much of the tree is too large for a readable PNG. Fold some of it, or save it as SVG.");
  const picture = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT },
    svg("title", {}, title),
    svg("rect", { width, height, fill: "var(--surface)" }),
    label(title, { x: 24, y: 34, room: width - 48, size: 15, weight: 600 }),
    svg("g", { transform: "translate(24 60)" }, drawing.cards({ ...marks, selected: -1 })),
  );
  const theme = getComputedStyle(document.documentElement);
  for (const paint of ["fill", "stroke"]) {
    for (const element of picture.querySelectorAll(`[${paint}^="var("]`)) {
      element.setAttribute(paint, theme.getPropertyValue(element.getAttribute(paint)?.slice(4, -1) ?? ""));
    }
  }
  const file = new Blob([new XMLSerializer().serializeToString(picture).replace(NOT_XML, "\ufffd")], { type: "image/svg+xml" });
  download(
    `tree-${drawing.tree.index}.${format}`,
    format === "svg" ? file : await rasterize(file, width * scale, height * scale),
  );
}

/** @param {Blob} file @param {number} width @param {number} height */
async function rasterize(file, width, height) {
  const image = new Image();
  image.src = URL.createObjectURL(file);
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const canvas = new OffscreenCanvas(Math.round(width), Math.round(height));
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}
