// Zooms and pans over a drawing, by mouse, touch or call.
import { clamp } from "./lists.js";

/** Below this scale text is unreadable, and a sketch stands in for the nodes. */
export const READABLE = 0.42;
const MARGIN = 24;

export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  world = { width: 1, height: 1 };
  /** A frame that is hidden, as in a notebook that is scrolled away, has no size to fit to yet. */
  #fitPending = false;

  /**
   * @param {HTMLElement} frame
   * @param {() => void} moved
   */
  constructor(frame, moved) {
    this.frame = frame;
    this.moved = moved;
    this.#listen();
    new ResizeObserver(() => (this.#fitPending ? this.fit() : moved())).observe(frame);
  }

  get width() {
    return this.frame.clientWidth;
  }

  get height() {
    return this.frame.clientHeight;
  }

  /** A deep tree is far taller than wide, so zooming out stops narrowing it once its width fits. */
  get scaleX() {
    return Math.max(this.scale, Math.min(READABLE, (this.width - 2 * MARGIN) / this.world.width));
  }

  #fitScale() {
    return clamp(
      Math.min((this.width - 2 * MARGIN) / this.world.width, (this.height - 2 * MARGIN) / this.world.height),
      1e-6,
      1.1,
    );
  }

  /** @param {number} px @param {number} py In the frame. */
  toWorld(px, py) {
    return [(px - this.x) / this.scaleX, (py - this.y) / this.scale];
  }

  /** @param {number} x @param {number} y In the drawing. */
  toFrame(x, y) {
    return [this.x + x * this.scaleX, this.y + y * this.scale];
  }

  /** @param {MouseEvent} event @returns {[number, number]} */
  locate(event) {
    const { left, top } = this.frame.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /**
   * Puts a point of the drawing at a point of the frame. Some of the drawing always stays in sight.
   * @param {number} x
   * @param {number} y
   */
  place(x, y, px = this.width / 2, py = this.height / 2) {
    this.x = clamp(px - x * this.scaleX, 60 - this.world.width * this.scaleX, this.width - 60);
    this.y = clamp(py - y * this.scale, 40 - this.world.height * this.scale, this.height - 40);
    this.moved();
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    this.place(0, 0, this.x + dx, this.y + dy);
  }

  /** @param {number} factor */
  zoom(factor, px = this.width / 2, py = this.height / 2) {
    const [x, y] = this.toWorld(px, py);
    this.scale = clamp(this.scale * factor, this.#fitScale() / 2, 3);
    this.place(x, y, px, py);
  }

  fit() {
    this.#fitPending = this.width === 0;
    this.scale = this.#fitScale();
    this.place(this.world.width / 2, this.world.height / 2);
  }

  /**
   * Pans no further than it takes to show a box, after zooming in if its text would be too small.
   * @param {{x: number, y: number, width: number, height: number}} box
   */
  bringIntoSight({ x, y, width, height }) {
    const [px, py] = this.toFrame(x, y);
    if (this.scale < 0.58) this.scale = 0.85;
    const room = (/** @type {number} */ frame, /** @type {number} */ size) => frame - size * this.scale - MARGIN;
    const top = clamp(py, MARGIN, room(this.height, height));
    this.place(
      x,
      y,
      clamp(px, MARGIN, room(this.width, width + 30)),
      Math.abs(top - py) > this.height / 4 ? this.height / 2 : top,
    );
  }

  #listen() {
    const { frame } = this;
    /** @type {Map<number, [number, number]>} */
    const pointers = new Map();
    let dragged = false;
    frame.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      if (event.isPrimary) pointers.clear();
      pointers.set(event.pointerId, this.locate(event));
      dragged = false;
    });
    frame.addEventListener("pointermove", (event) => {
      const before = pointers.get(event.pointerId);
      if (!before || event.buttons === 0) return;
      const now = this.locate(event);
      const [dx, dy] = [now[0] - before[0], now[1] - before[1]];
      if (!dragged && Math.hypot(dx, dy) < 4) return;
      dragged = true;
      frame.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, now);
      const other = [...pointers.values()].find((point) => point !== now);
      const apart = (/** @type {number[]} */ a, /** @type {number[]} */ b) => Math.hypot(a[0] - b[0], a[1] - b[1]) || 1;
      if (other) this.zoom(apart(now, other) / apart(before, other), ...other);
      else this.pan(dx, dy);
    });
    frame.addEventListener("pointerup", (event) => pointers.delete(event.pointerId));
    frame.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    frame.addEventListener("click", (event) => dragged && event.detail > 0 && event.stopImmediatePropagation(), {
      capture: true,
    });
    frame.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        const [dx, dy] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode === 0 ? 1 : 20));
        if (Math.abs(dx) > Math.abs(dy)) this.pan(-dx, 0);
        else this.zoom(Math.exp(-clamp(dy * (event.ctrlKey ? 0.01 : 0.002), -0.4, 0.4)), ...this.locate(event));
      },
      { passive: false },
    );
  }
}
