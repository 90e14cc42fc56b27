// A scatter plot on one canvas, to pick from, lasso, pan, zoom and play: by mouse, by touch or by keyboard.
// Users' text only ever reaches textContent and fillText.

const MARGIN = { left: 22, right: 2, top: 2, bottom: 22 };
const GRID = "rgba(138, 143, 152, 0.35)";
const ARROW = "#9455C8";
// A map that would fill under this share of its height is stretched.
const THIN = 0.3;
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

class MapCanvas {
  constructor(root) {
    const canvas = (this.canvas = root.querySelector("canvas"));
    canvas.map = this;
    this.part = (name) => root.querySelector(`.${name}`);
    this.tip = this.part("tip");
    this.player = new Player(this.part("player"), (points) => {
      this.points = points;
      this.draw();
    });
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.move(event);
    canvas.onpointerup = (event) => this.release(event);
    canvas.onpointercancel = () => this.endDrag();
    canvas.onpointerleave = () => (this.tip.hidden = true);
    canvas.onkeydown = (event) => this.type(event);
    canvas.onfocus = canvas.onblur = () => this.draw();
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-Math.sign(event.deltaY) / 6), this.toData([event.offsetX, event.offsetY]));
    });
    const toggle = (name) => () => {
      this[name] = !this[name];
      this.draw();
    };
    const buttons = {
      in: () => this.zoomBy(2, this.chosen && this.isInView(this.chosen) ? this.chosen : this.centre),
      out: () => this.zoomBy(0.5, this.centre),
      near: () => this.fit(boundsOf(this.data.marks.slice(-2).flatMap((mark) => mark.points))),
      all: () => this.fit(),
      stretch: toggle("stretched"),
      move: toggle("moving"),
      save: () => saveMap(this),
      select: () => this.enclose(cornersOf(this.box)),
    };
    for (const [name, action] of Object.entries(buttons)) this.part(name).onclick = action;
    this.part("menu").lastElementChild.onclick = () => {
      this.part("menu").open = false;
      this.part("menu").firstElementChild.focus();
    };
    new ResizeObserver(() => {
      if (this.data && this.size !== `${canvas.clientWidth} ${canvas.clientHeight}`) this.draw();
    }).observe(canvas);
  }

  // `send` hears of a chosen row, and if `data.canLasso`, of a lasso.
  show(data, send) {
    const chosen = data.marks.at(-1)?.points[0];
    const isNewView = String(data.bounds) !== String(this.data?.bounds);
    const isNewChoice = String(chosen) !== String(this.chosen);
    const { row: rows, x, y, colour: colours, heldOut, dimmed } = data.dots;
    Object.assign(this, { data, send, chosen, rows, colours, heldOut, dimmed });
    this.points = this.player.load(data.frames, isNewView) ?? x.map((each, at) => [each, y[at]]);
    this.canvas.setAttribute("aria-label", data.description);
    this.part("legend").replaceChildren(...data.legend.map(legendEntry));
    for (const name of ["move", "select"]) this.part(name).hidden = !data.canLasso;
    this.part("enter").hidden = !send;
    this.part("near").hidden = !chosen;
    if (isNewView || !dimmed.includes(true)) this.lasso = null;
    if (isNewView) {
      const [across, up] = data.bounds.map(([low, high]) => high - low);
      this.stretched = !data.frames.length && up > 0.02 * across && up < THIN * across;
      this.fit();
    }
    if (isNewChoice && chosen && !this.isInView(chosen)) {
      if (this.zoom === 1) this.fit(including(this.bounds, chosen));
      else this.centre = chosen;
    }
    this.draw();
  }

  isInView(point) {
    return !this.box || this.toScreen(point).every((at, axis) => Math.abs(at - this.middle[axis]) < this.box[2 + axis] / 2);
  }

  fit(bounds) {
    this.bounds = bounds ?? this.data.bounds;
    this.centre = this.bounds.map(([low, high]) => (low + high) / 2);
    this.zoom = 1;
    this.draw();
  }

  zoomBy(factor, around) {
    this.centre = this.centre.map((value, axis) => around[axis] + (value - around[axis]) / factor);
    this.zoom *= factor;
    this.draw();
  }

  toScreen = (point) => point.map((value, axis) => this.middle[axis] + (value - this.centre[axis]) * this.scale[axis]);
  toData = (place) => place.map((value, axis) => this.centre[axis] + (value - this.middle[axis]) / this.scale[axis]);

  draw() {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const box = [MARGIN.left, MARGIN.top, width - MARGIN.left - MARGIN.right, height - MARGIN.top - MARGIN.bottom];
    this.size = `${width} ${height}`;
    if (box[2] <= 0) return;
    this.box = box;
    this.part("stretch").ariaPressed = Boolean(this.stretched);
    this.part("move").ariaPressed = Boolean(this.moving);
    const fits = this.bounds.map(([low, high], axis) => (0.94 * this.zoom * box[2 + axis]) / (high - low || 1));
    this.scale = this.stretched ? [fits[0], -fits[1]] : [Math.min(...fits), -Math.min(...fits)];
    this.middle = [box[0] + box[2] / 2, box[1] + box[3] / 2];
    this.places = this.points.map(this.toScreen);

    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const [pen, style] = [canvas.getContext("2d"), getComputedStyle(canvas)];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `13px ${style.fontFamily}`;
    this.paint(pen, style.color);
    if (canvas.matches(":focus-visible")) this.drawCross(pen, style.color);
    else this.tip.hidden = true;
  }

  paint(pen, ink) {
    const { box, data } = this;
    this.drawAxes(pen, box, ink);
    pen.beginPath();
    pen.rect(...box);
    pen.clip();
    this.places.forEach((place, at) => {
      pen.globalAlpha = this.dimmed[at] ? 0.13 : 0.8;
      pen.fillStyle = data.palette[this.colours[at]];
      trace(pen, this.heldOut[at] ? "diamond" : "circle", place, data.radius);
      pen.fill();
    });
    this.drawRegions(pen, ink);
    Object.assign(pen, { globalAlpha: 1, lineWidth: 2 });
    for (const { points, shape, colour, radius } of data.marks) {
      pen.strokeStyle = colour ?? ink;
      for (const point of points) {
        trace(pen, shape, this.toScreen(point), radius);
        pen.stroke();
      }
    }
    this.drawArrows(pen, ink);
    pen.lineWidth = 1;
    const outline = this.drag?.isLasso ? this.drag.path : this.lasso?.map(this.toScreen);
    if (outline) line(pen, [...outline, outline[0]], ink);
  }

  drawCross(pen, ink) {
    const [x, y] = this.middle;
    line(pen, [[x - 12, y], [x + 12, y], [x, y], [x, y - 12], [x, y + 12]], ink);
    const at = this.nearest(this.middle, Infinity);
    trace(pen, "circle", this.places[at], 9);
    pen.stroke();
    this.describe(at, this.middle);
  }

  drawAxes(pen, [left, top, width, height], ink) {
    const outline = cornersOf([left, top, width, height]);
    line(pen, [...outline, outline[0]], GRID);
    Object.assign(pen, { fillStyle: ink, globalAlpha: 0.82, textBaseline: "middle", textAlign: "center" });
    pen.fillText(`${this.data.titles[0]} →`, this.middle[0], top + height + 13, width);
    pen.rotate(-Math.PI / 2);
    pen.fillText(`${this.data.titles[1]}${this.stretched ? ", stretched" : ""} →`, -this.middle[1], 8, height);
    pen.rotate(Math.PI / 2);
  }

  // A name steps aside for the marked cases and for a clearer region's name, or is left out.
  drawRegions(pen, ink) {
    const marked = this.data.marks.slice(-2).flatMap((mark) => mark.points.map(this.toScreen));
    const taken = marked.map(([x, y]) => [x, y, 10]);
    const paper = getComputedStyle(this.canvas).getPropertyValue("--st-background-color");
    for (const { name, x, y } of this.data.regions) {
      if (!this.isInView([x, y])) continue;
      const [[middle, level], half] = [this.toScreen([x, y]), 3.4 * name.length + 6];
      const across = Math.min(Math.max(middle, this.box[0] + half), this.box[0] + this.box[2] - half);
      const isFree = (down) => taken.every(([x, y, reach]) => Math.abs(x - across) > half + reach || Math.abs(y - down) > 20);
      const down = [0, -22, 22, -44, 44].map((step) => level + step).find(isFree);
      if (down === undefined) continue;
      taken.push([across, down, half]);
      pen.globalAlpha = 0.8;
      block(pen, [across - half, down - 9, 2 * half, 18], paper);
      Object.assign(pen, { globalAlpha: 1, fillStyle: ink, textAlign: "center" });
      pen.fillText(name, across, down, 2 * half);
    }
  }

  // Arrows often point one way, so their names stand in a column, each tied to its tip.
  drawArrows(pen, ink) {
    const origin = this.toScreen([0, 0]);
    this.data.arrows.forEach(({ name, tip }, place) => {
      const [x, y] = this.toScreen(tip);
      const angle = Math.atan2(y - origin[1], x - origin[0]);
      const barb = (turn) => [x - 9 * Math.cos(angle + turn), y - 9 * Math.sin(angle + turn)];
      const nameAt = MARGIN.top + 12 + 17 * place;
      Object.assign(pen, { lineWidth: 1, fillStyle: ink, textAlign: "right" });
      line(pen, [[x, nameAt], [x, y]], ARROW + "66");
      pen.fillText(name, x - 4, nameAt);
      pen.lineWidth = 2;
      line(pen, [origin, [x, y], barb(0.45), [x, y], barb(-0.45)], ARROW);
    });
  }

  nearest([across, down], reach) {
    const gaps = this.places.map(([x, y]) => Math.hypot(x - across, y - down));
    const least = Math.min(...gaps);
    return least < reach ? gaps.indexOf(least) : null;
  }

  describe(at, [x, y]) {
    this.tip.hidden = at === null;
    if (at === null) return;
    const [caption, picture] = window.probmlFace?.(this.rows[at]) ?? [];
    this.tip.textContent = [caption, this.data.dots.id[at], this.data.dots.words[at]].filter(Boolean).join("\n");
    if (picture) this.tip.prepend(Object.assign(new Image(), { src: picture, alt: "" }));
    const left = Math.max(0, Math.min(x + 14, this.canvas.clientWidth - this.tip.offsetWidth));
    const top = y + 14 + this.tip.offsetHeight < this.canvas.clientHeight ? y + 14 : y - 14 - this.tip.offsetHeight;
    Object.assign(this.tip.style, { left: `${left}px`, top: `${top}px` });
  }

  panBy([across, down]) {
    this.centre = this.toData([this.middle[0] + across, this.middle[1] + down]);
    this.draw();
  }

  choose(at) {
    if (at !== null) this.send?.("row", this.rows[at]);
  }

  enclose(places) {
    this.lasso = places.map(this.toData);
    this.send("lasso", this.lasso);
  }

  type(event) {
    const zoom = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in STEPS) this.panBy(STEPS[event.key].map((step) => step * (event.shiftKey ? 60 : 10)));
    else if (zoom) this.zoomBy(zoom, this.centre);
    else if (event.key === "Enter") this.choose(this.nearest(this.middle, Infinity));
    else return;
    event.preventDefault();
  }

  // What a drag does is settled as it starts, so that letting go of Shift midway draws no lasso.
  press(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    this.canvas.setPointerCapture(event.pointerId);
    const isLasso = this.data.canLasso && !this.moving && !event.shiftKey;
    this.drag = { isLasso, path: [[event.offsetX, event.offsetY]] };
  }

  move({ offsetX, offsetY, isPrimary }) {
    const place = [offsetX, offsetY];
    if (!this.drag) return this.describe(this.nearest(place, 12), place);
    if (!isPrimary) return;
    const last = this.drag.path.at(-1);
    this.drag.path.push(place);
    this.panBy(this.drag.isLasso ? [0, 0] : [last[0] - offsetX, last[1] - offsetY]);
  }

  release(event) {
    if (!this.drag || !event.isPrimary) return;
    const { isLasso, path } = this.drag;
    const reach = event.pointerType === "touch" ? 20 : 12;
    const isClick = path.every(([x, y]) => Math.hypot(x - path[0][0], y - path[0][1]) <= reach / 2);
    if (isClick) this.choose(this.nearest(path[0], reach));
    else if (isLasso) this.enclose(path);
    this.endDrag();
  }

  endDrag() {
    this.drag = null;
    this.draw();
  }
}

// Glides through the frames in about five seconds.
class Player {
  constructor(bar, show) {
    [this.button, this.slider, this.label] = bar.children;
    Object.assign(this, { bar, show, time: 0, isPlaying: false });
    this.button.onclick = () => (this.isPlaying ? this.pause() : this.play());
    this.slider.oninput = () => {
      this.pause();
      this.show(this.at(+this.slider.value));
    };
  }

  load(frames, isNew) {
    this.frames = frames;
    this.bar.hidden = !frames.length;
    this.slider.max = this.last = frames.length - 1;
    return frames.length ? this.at(isNew ? 0 : this.time) : null;
  }

  at(time) {
    this.time = Math.min(time, this.last);
    const [from, to] = [Math.floor, Math.ceil].map((round) => this.frames[round(this.time)]);
    this.slider.value = Math.floor(this.time);
    this.label.textContent = this.slider.ariaValueText = `Iteration: ${from.name}`;
    return from.points.map((point, row) => point.map((x, axis) => x + (this.time % 1) * (to.points[row][axis] - x)));
  }

  play() {
    const [first, started] = [this.time < this.last ? this.time : 0, performance.now()];
    const step = () => {
      this.show(this.at(first + (this.last * (performance.now() - started)) / 5000));
      if (this.time < this.last && this.bar.isConnected) this.request = requestAnimationFrame(step);
      else this.pause();
    };
    this.isPlaying = true;
    this.button.textContent = "Pause";
    step();
  }

  pause() {
    cancelAnimationFrame(this.request);
    this.isPlaying = false;
    this.button.textContent = "Play";
  }
}

function cornersOf([left, top, width, height]) {
  return [[left, top], [left + width, top], [left + width, top + height], [left, top + height]];
}

// With a margin. Undefined where the points have no extent, as when they are copies of one row.
function boundsOf(points) {
  const bounds = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return [low - (high - low) / 4, high + (high - low) / 4];
  });
  return bounds.some(([low, high]) => low < high) ? bounds : undefined;
}

function including(bounds, point) {
  return bounds.map(([low, high], axis) => [Math.min(low, point[axis]), Math.max(high, point[axis])]);
}

function line(pen, places, colour) {
  pen.strokeStyle = colour;
  pen.beginPath();
  for (const place of places) pen.lineTo(...place);
  pen.stroke();
}

function trace(pen, shape, [x, y], radius) {
  pen.beginPath();
  if (shape === "circle") return pen.arc(x, y, radius, 0, 2 * Math.PI);
  const [corners, turn] = { diamond: [4, 0], square: [4, Math.PI / 4], star: [10, 0] }[shape];
  for (let k = 0; k < corners; k++) {
    const angle = turn + (2 * Math.PI * k) / corners;
    const reach = radius * (shape === "star" && k % 2 ? 0.6 : 1.35);
    pen.lineTo(x + reach * Math.sin(angle), y - reach * Math.cos(angle));
  }
  pen.closePath();
}

function legendEntry({ name, symbol, colour, ramp, ends }) {
  const span = (textContent, style = {}) => {
    const element = Object.assign(document.createElement("span"), { textContent });
    Object.assign(element.style, style);
    return element;
  };
  const entry = span("");
  if (ramp) {
    const bar = span("", { width: "5rem", height: "0.6rem", background: `linear-gradient(to right, ${ramp})` });
    entry.append(span(name), span(ends[0]), Object.assign(bar, { ramp }), span(ends[1]));
  } else {
    entry.append(span(symbol, { color: colour ?? "inherit", fontWeight: "bold" }), span(name));
  }
  return entry;
}
