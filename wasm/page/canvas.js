// The window onto a tree, with its minimap. Only what is near the window is drawn in full.
import { Camera, READABLE } from "./camera.js";
import { fill, h, svg } from "./dom.js";

/** @import { Drawing } from "./drawing.js" */

export class Canvas {
  /** @type {Drawing | null} */
  drawing = null;
  marks = { selected: -1, path: /** @type {Set<number>} */ (new Set()) };
  /** @type {{top: number, bottom: number} | "sketch" | null} What the scene holds now. */
  #painted = null;
  #scene = svg("g", { id: "scene" });
  #mapSketch = svg("g");
  #mapWindow = svg("rect", { class: "window", "vector-effect": "non-scaling-stroke" });
  #map = svg("svg", { id: "minimap", preserveAspectRatio: "none", "aria-hidden": "true" }, this.#mapSketch, this.#mapWindow);
  #hint = h("p", { class: "hint", hidden: true }, "Zoom in, or click a branch, to read it");

  /** @param {{select: (node: number) => void, fold: (node: number) => void}} actions */
  constructor(actions) {
    this.actions = actions;
    const help = "Tree. Arrow keys move between nodes, Enter folds, plus and minus zoom, 0 fits, and Shift with arrows pans.";
    this.frame = h(
      "div",
      { id: "tree-canvas", tabindex: 0, role: "tree", "aria-label": help },
      svg("svg", { role: "none" }, this.#scene),
    );
    this.element = h("div", { class: "canvas" }, this.frame, this.#map, this.#hint);
    this.camera = new Camera(this.frame, () => this.#paint());
    this.frame.addEventListener("click", (event) => this.#click(event));
    this.frame.addEventListener("keydown", (event) => this.#key(event));
    this.#map.addEventListener("pointerdown", (event) => this.#steer(event));
    this.#map.addEventListener("pointermove", (event) => this.#steer(event));
  }

  /**
   * @param {Drawing} drawing
   * @param {Canvas["marks"]} marks
   */
  show(drawing, marks) {
    this.drawing = this.camera.world = drawing;
    this.marks = marks;
    this.#painted = null;
    const [padX, padY] = [drawing.width * 0.05, drawing.height * 0.06];
    this.#map.setAttribute("viewBox", `${-padX} ${-padY} ${drawing.width + 2 * padX} ${drawing.height + 2 * padY}`);
    fill(this.#mapSketch, drawing.sketch(marks, 0.7));
    if (marks.selected >= 0) this.frame.setAttribute("aria-activedescendant", `node-${marks.selected}`);
    else this.frame.removeAttribute("aria-activedescendant");
  }

  #paint() {
    const { camera, drawing } = this;
    if (!drawing || camera.width === 0) return;
    const [left, top] = camera.toWorld(0, 0);
    const [right, bottom] = camera.toWorld(camera.width, camera.height);
    const painted = this.#painted;
    if (camera.scale < READABLE) {
      if (painted !== "sketch") fill(this.#scene, drawing.sketch(this.marks));
      this.#painted = "sketch";
    } else if (painted === null || painted === "sketch" || top < painted.top || bottom > painted.bottom) {
      this.#painted = { top: top - 600, bottom: bottom + 600 };
      fill(this.#scene, drawing.cards(this.marks, this.#painted.top, this.#painted.bottom));
    }
    this.#scene.setAttribute("transform", `matrix(${camera.scaleX} 0 0 ${camera.scale} ${camera.x} ${camera.y})`);
    for (const [name, value] of Object.entries({ x: left, y: top, width: right - left, height: bottom - top })) {
      this.#mapWindow.setAttribute(name, String(value));
    }
    this.#map.classList.toggle("idle", left <= 0 && top <= 0 && right >= drawing.width && bottom >= drawing.height);
    this.#hint.hidden = this.#painted !== "sketch";
  }

  /** @param {PointerEvent} event */
  #steer(event) {
    if (event.buttons !== 1) return;
    this.#map.setPointerCapture(event.pointerId);
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.#map.getScreenCTM()?.inverse());
    this.camera.place(point.x, point.y);
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const target = /** @type {Element} */ (event.target);
    const node = Number(target.closest("[data-node]")?.getAttribute("data-node") ?? -1);
    if (target.closest(".fold")) this.actions.fold(node);
    else this.actions.select(this.#painted === "sketch" ? this.#nearest(...this.camera.locate(event)) : node);
  }

  /** @param {number} px @param {number} py */
  #nearest(px, py) {
    let best = { node: -1, distance: Infinity };
    for (const node of this.drawing?.nodes ?? []) {
      const box = /** @type {Drawing} */ (this.drawing).box(node);
      const [x, y] = this.camera.toFrame(box.x + box.width / 2, box.middle);
      const distance = Math.hypot(x - px, y - py);
      if (distance < best.distance) best = { node, distance };
    }
    return best.node;
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    if (!this.drawing || event.ctrlKey || event.metaKey || event.altKey) return;
    const { camera, actions } = this;
    const { tree, nodes } = this.drawing;
    const node = this.marks.selected;
    /** @param {number} to @param {number} dx @param {number} dy */
    const move = (to, dx, dy) => () => (event.shiftKey ? camera.pan(dx, dy) : actions.select(node < 0 ? 0 : to >= 0 ? to : node));
    /** @param {number} step */
    const neighbour = (step) => {
      const other = nodes[nodes.indexOf(node) + step];
      return tree.level[other] === tree.level[node] ? other : -1;
    };
    const fold = () => node >= 0 && !tree.isLeaf(node) && actions.fold(node);
    const action = {
      ArrowLeft: move(tree.parent[node], 80, 0),
      ArrowRight: move(tree.yes[node], -80, 0),
      ArrowUp: move(neighbour(-1), 0, 80),
      ArrowDown: move(neighbour(1), 0, -80),
      Home: () => actions.select(0),
      Escape: () => actions.select(-1),
      Enter: fold,
      " ": fold,
      "+": () => camera.zoom(1.3),
      "=": () => camera.zoom(1.3),
      "-": () => camera.zoom(1 / 1.3),
      0: () => camera.fit(),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
