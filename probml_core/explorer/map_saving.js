// Saving a map with its legend, as PNG or SVG. Users' text only ever reaches textContent and fillText.

const SAVED_SHARPNESS = 3;

function saveMap(map) {
  const [legend, { format, description }] = [map.part("legend"), map.data];
  const [width, height] = [map.canvas.clientWidth, map.canvas.clientHeight + legend.clientHeight + 8];
  const pen = format === "svg" ? new SvgPen(width, height) : sharpPen(width, height);
  const style = getComputedStyle(map.canvas);
  block(pen, [0, 0, width, height], style.getPropertyValue("--st-background-color"));
  Object.assign(pen, { font: `13px ${style.fontFamily}`, textBaseline: "middle" });
  paintLegend(pen, legend, map.canvas.clientHeight);
  map.paint(pen, style.color);
  pen.canvas.toBlob((file) => {
    const link = Object.assign(document.createElement("a"), { download: `${description}.${format}` });
    link.href = URL.createObjectURL(file);
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  });
}

function sharpPen(width, height) {
  const size = { width: width * SAVED_SHARPNESS, height: height * SAVED_SHARPNESS };
  const pen = Object.assign(document.createElement("canvas"), size).getContext("2d");
  pen.scale(SAVED_SHARPNESS, SAVED_SHARPNESS);
  return pen;
}

// The legend is HTML, so each of its parts is painted where it stands on the page.
function paintLegend(pen, legend, top) {
  const frame = legend.getBoundingClientRect();
  for (const part of legend.querySelectorAll("span > span")) {
    const { x, y, width, height } = part.getBoundingClientRect();
    const [left, upper] = [x - frame.x, y - frame.y + top];
    pen.fillStyle = getComputedStyle(part).color;
    pen.fillText(part.textContent, left, upper + height / 2);
    part.ramp?.forEach((colour, step, { length }) => {
      block(pen, [left + (step * width) / length, upper, width / length + 0.5, height], colour);
    });
  }
}

function block(pen, box, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.rect(...box);
  pen.fill();
}

// Those calls of a canvas's context that a map makes, written down as SVG.
class SvgPen {
  globalAlpha = 1;
  lineWidth = 1;
  angle = 0;
  realPen = document.createElement("canvas").getContext("2d");

  constructor(width, height) {
    const svg = (this.group = this.add("svg", { width, height, viewBox: `0 0 ${width} ${height}` }));
    const text = () => new XMLSerializer().serializeToString(svg);
    this.canvas = { toBlob: (take) => take(new Blob([text()], { type: "image/svg+xml" })) };
  }

  beginPath = () => (this.d = "");
  closePath = () => (this.d += "Z");
  lineTo = (x, y) => (this.d += `${this.d ? "L" : "M"}${x.toFixed(2)} ${y.toFixed(2)}`);
  rect = (x, y, width, height) => (this.d += `M${x} ${y}h${width}v${height}h${-width}Z`);
  rotate = (angle) => (this.angle += (angle * 180) / Math.PI);
  fill = () => this.add("path", { d: this.d, ...this.ink("fill", this.fillStyle) });

  // Always a whole circle.
  arc(x, y, radius) {
    this.lineTo(x - radius, y);
    this.d += [2, -2].map((across) => `a${radius} ${radius} 0 1 0 ${across * radius} 0`).join("");
  }

  stroke() {
    this.add("path", { d: this.d, fill: "none", "stroke-width": this.lineWidth, ...this.ink("stroke", this.strokeStyle) });
  }

  clip() {
    const outline = this.add("clipPath", { id: "inside" });
    outline.append(this.add("path", { d: this.d }));
    this.group = this.add("g", { "clip-path": "url(#inside)" });
  }

  fillText(words, x, y, room = Infinity) {
    this.realPen.font = this.font;
    const squeezed = this.realPen.measureText(words).width > room && { textLength: room, lengthAdjust: "spacingAndGlyphs" };
    const place = { x, y, dy: "0.35em", transform: `rotate(${this.angle})`, ...squeezed };
    const look = { "text-anchor": { center: "middle", right: "end" }[this.textAlign] ?? "start", style: `font: ${this.font}` };
    // XML allows no control characters.
    this.add("text", { ...place, ...look, ...this.ink("fill", this.fillStyle) }).textContent = `${words}`.replace(/\p{Cc}/gu, " ");
  }

  // Drawing programs often take no rgba(), so the opacity stands apart. A real pen gives any colour in one of two forms.
  ink(use, colour) {
    this.realPen.fillStyle = colour;
    const [, rgb, opacity = 1] = this.realPen.fillStyle.match(/^rgba\((.*),(.*)\)$/) ?? [];
    return { [use]: rgb ? `rgb(${rgb})` : this.realPen.fillStyle, [`${use}-opacity`]: opacity * this.globalAlpha };
  }

  add(tag, attributes) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    this.group?.append(element);
    return element;
  }
}
