// Pictures and replays on canvases, from the data that _packing.py writes.

const PROOF_COLOUR = "#1c1f24";
const HALO_COLOUR = "#ffffffb0";

// Children are added as nodes or as text, never as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

async function unpack(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) bytes[i] = letters.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

function runningSums(changes) {
  let sum = 0;
  return changes.map((change) => (sum += change));
}

let packedDrawings;

function loadPart(code) {
  packedDrawings ??= document.getElementById("drawings").textContent.trim().split("\n");
  return unpack(packedDrawings[code]);
}

async function loadDrawing(codes) {
  const [scenery, motion] = await Promise.all(codes.map(loadPart));
  for (const figure of motion.figures) {
    [figure.x, figure.y, figure.degrees, figure.percent] = figure.changes.map(runningSums);
  }
  return { ...scenery, ...motion };
}

function paintShapes(pen, shapes) {
  for (const [kind, points, fill, stroke, width, size, text] of shapes) {
    if (fill) pen.fillStyle = fill;
    if (kind === "text") {
      pen.font = `${size}px system-ui, sans-serif`;
      pen.fillText(text, points[0], points[1]);
      continue;
    }
    pen.beginPath();
    if (kind === "circle") pen.arc(points[0], points[1], Math.abs(size), 0, 2 * Math.PI);
    else for (let i = 0; i < points.length; i += 2) pen.lineTo(points[i], points[i + 1]);
    if (kind === "polygon") pen.closePath();
    if (fill) pen.fill();
    if (stroke && width) {
      pen.strokeStyle = stroke;
      pen.lineWidth = width;
      pen.stroke();
    }
  }
}

// One canvas that shows one drawing, `pixels` wide on the page.
class Picture {
  constructor(canvas, drawing, pixels) {
    const sharpness = 2; // enough for dense screens and for print
    canvas.width = pixels * sharpness;
    canvas.height = Math.max(1, Math.round((canvas.width * drawing.height) / drawing.width));
    this.drawing = drawing;
    this.pen = canvas.getContext("2d");
    this.pen.scale(canvas.width / drawing.width, canvas.width / drawing.width);
    Object.assign(this.pen, { lineJoin: "round", textAlign: "center", textBaseline: "middle" });
    this.trailWidth = Math.max(drawing.trailWidth, (1.2 * drawing.width) / pixels);
  }

  scenery() {
    this.pen.clearRect(0, 0, this.drawing.width, this.drawing.height);
    paintShapes(this.pen, this.drawing.shapes);
  }

  // The way that the players of any drawing of this task took, up to a frame.
  path(drawing, colour, { frame = Infinity, opacity = 1, dashed = false } = {}) {
    for (const figure of drawing.figures) {
      if (figure.isPlayer) this.trail(figure, colour, frame, opacity, dashed);
    }
  }

  trail(figure, colour, frame, opacity = 1, dashed = false) {
    const { pen, trailWidth } = this;
    pen.save();
    pen.beginPath();
    for (let i = 0; i <= Math.min(frame, figure.x.length - 1); i++) {
      if (figure.percent[i] && figure.percent[i - 1]) pen.lineTo(figure.x[i], figure.y[i]);
      else pen.moveTo(figure.x[i], figure.y[i]);
    }
    Object.assign(pen, { globalAlpha: opacity, strokeStyle: HALO_COLOUR, lineWidth: 2 * trailWidth });
    pen.stroke();
    if (dashed) pen.setLineDash([3 * trailWidth, 2 * trailWidth]);
    Object.assign(pen, { strokeStyle: colour, lineWidth: trailWidth });
    pen.stroke();
    pen.restore();
  }

  // A ring around where the players stood in a frame.
  ring(frame, colour) {
    const { pen, trailWidth } = this;
    for (const { x, y } of this.drawing.figures.filter((figure) => figure.isPlayer)) {
      const i = Math.min(frame, x.length - 1);
      pen.beginPath();
      pen.arc(x[i], y[i], Math.max(2.5 * trailWidth, this.drawing.width / 45), 0, 2 * Math.PI);
      for (const [strokeStyle, width] of [[HALO_COLOUR, 110], [colour, 200]]) {
        Object.assign(pen, { strokeStyle, lineWidth: this.drawing.width / width }).stroke();
      }
    }
  }

  figures(frame) {
    const { pen } = this;
    for (const figure of this.drawing.figures) {
      if (figure.trail && !figure.isPlayer) this.trail(figure, figure.trail, frame);
      const i = Math.min(frame, figure.x.length - 1);
      if (!figure.percent[i]) continue;
      pen.save();
      pen.translate(figure.x[i], figure.y[i]);
      pen.rotate((figure.degrees[i] * Math.PI) / 180);
      pen.scale(figure.percent[i] / 100, figure.percent[i] / 100);
      paintShapes(pen, figure.shapes);
      pen.restore();
    }
  }
}

// A play button, a slider and perhaps a choice of speed, over numbered frames. `onFrame` shows a
// frame, and returns the text of the clock.
class Stepper {
  constructor(controls, frameSeconds, onFrame) {
    Object.assign(this, { frameSeconds, onFrame });
    [this.button, this.slider, this.speed, this.clock] = [".play", ".scrub", ".speed", ".clock"].map((name) => controls.querySelector(name));
    this.button.onclick = () => (this.request ? this.pause() : this.play());
    this.slider.oninput = () => this.seek(this.slider.valueAsNumber);
  }

  seek(frame) {
    this.pause();
    this.show(frame);
  }

  reset(last, frame) {
    this.pause();
    this.last = this.slider.max = last;
    this.button.disabled = this.slider.disabled = last === 0;
    this.show(frame);
  }

  play() {
    if (this.frame === this.last) this.show(0);
    this.button.textContent = "Pause";
    let position = this.frame;
    let before;
    const advance = (now) => {
      position += ((now - (before ?? now)) / 1000 / this.frameSeconds) * (this.speed?.value ?? 1);
      before = now;
      if (position >= this.frame + 1) this.show(Math.min(Math.floor(position), this.last));
      if (this.frame === this.last) this.pause();
      else this.request = requestAnimationFrame(advance);
    };
    this.request = requestAnimationFrame(advance);
  }

  pause() {
    cancelAnimationFrame(this.request);
    this.request = null;
    this.button.textContent = "Play";
  }

  show(frame) {
    this.frame = this.slider.value = frame;
    this.clock.textContent = this.onFrame(frame, this.last);
  }
}

// Plays several panels on one clock. A panel has a canvas, a drawing, a colour, and perhaps the
// drawing of a proof, whose path it shows under its own, a mark (a frame, with words for it) and a conversation.
class Player extends Stepper {
  constructor(controls, panels) {
    const pictures = panels.map(({ canvas, drawing }) => new Picture(canvas, drawing, 360));
    const tick = Math.min(...panels.map(({ drawing }) => drawing.frameSeconds));
    const end = Math.max(...panels.map(({ drawing }) => (drawing.frames - 1) * drawing.frameSeconds));
    super(controls, tick, (step, last) => {
      panels.forEach((panel, index) => paintPanel(pictures[index], panel, step * tick));
      return `${this.clock.dataset.unit} ${step} of ${last}`;
    });
    controls.hidden = end === 0;
    this.reset(Math.ceil(end / tick - 1e-6) || 0, 0);
    for (const { drawing, conversation } of panels) {
      if (conversation) conversation.seek = (frame) => this.seek(this.stepOf(drawing, frame));
    }
    const marked = panels.filter(({ mark }) => mark?.label);
    controls.querySelector(".marks")?.replaceChildren(...marked.map((panel) => this.markButton(panel)));
  }

  stepOf(drawing, frame) {
    return Math.round((frame * drawing.frameSeconds) / this.frameSeconds);
  }

  markButton({ drawing, colour, mark }) {
    const step = this.stepOf(drawing, mark.frame);
    const button = Object.assign(element("button", "mark"), { type: "button", title: mark.label, ariaLabel: mark.label });
    button.style.left = `${(100 * step) / this.last}%`;
    button.style.setProperty("--colour", colour);
    button.onclick = () => this.seek(step);
    return button;
  }
}

function paintPanel(picture, { drawing, colour, proof, mark, conversation }, time) {
  const frame = Math.floor(time / drawing.frameSeconds + 1e-6);
  picture.scenery();
  picture.path(drawing, colour, { opacity: 0.4 });
  if (proof) picture.path(proof, PROOF_COLOUR, { dashed: true, opacity: 0.8 });
  picture.path(drawing, colour, { frame });
  picture.figures(frame);
  if (mark) picture.ring(mark.frame, colour);
  conversation?.show(frame);
}
