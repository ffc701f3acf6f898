// A level painted from sprites, with its path. A long one is folded into strips, like text.

const TILE_PIXELS = 16; // a whole number, or seams would show between tiles
const STRIP_GAP = 1; // rows
const BEST_ASPECT = 1.4;

class LevelView {
  constructor(canvas, art) {
    Object.assign(this, { canvas, art, scenery: document.createElement("canvas") });
  }

  load({ columns, letters, moves }) {
    const { art, canvas, scenery } = this;
    const [x, y] = moves.map((changes) => {
      let sum = 0;
      return changes.map((change) => (sum += change));
    });
    const rows = letters.length / columns;
    const strips = Math.max(1, Math.round(Math.sqrt(columns / (rows + STRIP_GAP) / BEST_ASPECT)));
    const width = art.foldColumns * Math.ceil(columns / strips / art.foldColumns);
    Object.assign(this, { x, y, width, rows, steps: x.length - 1 });
    canvas.width = scenery.width = width * TILE_PIXELS;
    canvas.height = scenery.height = (this.corner(columns - 1, rows)[1] / art.units) * TILE_PIXELS;

    const pen = this.pen(scenery);
    pen.fillStyle = art.backdrop;
    for (let left = 0; left < columns; left += width) {
      pen.fillRect(...this.corner(left, 0), Math.min(width, columns - left) * art.units, rows * art.units);
    }
    const layers = art.sprites.map(() => []);
    for (let tile = 0; tile < letters.length; tile++) layers[letters.charCodeAt(tile) - art.firstLetter].push(tile);
    art.sprites.forEach((shapes, sprite) => {
      if (!shapes.length) return;
      for (const tile of layers[sprite]) this.stamp(pen, shapes, this.corner(tile % columns, Math.floor(tile / columns)));
    });
  }

  // Show the whole path. Once the hero has set out, the part ahead of him is faint.
  show(step, { colour = this.art.trail } = {}) {
    const pen = this.pen(this.canvas);
    pen.save();
    pen.resetTransform();
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    pen.drawImage(this.scenery, 0, 0);
    pen.restore();
    this.trail(pen, this.steps, colour, step ? 0.3 : 1);
    this.trail(pen, step, colour, 1);
    this.stamp(pen, this.art.hero, this.middle(step));
  }

  pen(canvas) {
    const pen = canvas.getContext("2d");
    const zoom = TILE_PIXELS / this.art.units;
    pen.setTransform(zoom, 0, 0, zoom, 0, 0);
    return Object.assign(pen, { lineJoin: "round" });
  }

  corner(x, y) {
    const strip = Math.floor(x / this.width);
    return [x % this.width, strip * (this.rows + STRIP_GAP) + y].map((tiles) => tiles * this.art.units);
  }

  middle(step) {
    return this.corner(this.x[step], this.y[step]).map((value) => value + this.art.units / 2);
  }

  stamp(pen, shapes, place) {
    pen.save();
    pen.translate(...place);
    paintShapes(pen, shapes);
    pen.restore();
  }

  trail(pen, steps, colour, opacity) {
    const stripOf = (step) => Math.floor(this.x[step] / this.width);
    pen.save();
    pen.beginPath();
    for (let step = 0; step <= steps; step++) {
      if (stripOf(step) === stripOf(step - 1)) pen.lineTo(...this.middle(step));
      else pen.moveTo(...this.middle(step));
    }
    Object.assign(pen, { globalAlpha: opacity, strokeStyle: colour, lineWidth: 0.24 * this.art.units });
    pen.stroke();
    pen.restore();
  }
}

// A play button and a slider over numbered frames.
class Stepper {
  constructor(controls, frameSeconds, onFrame) {
    Object.assign(this, { frameSeconds, onFrame });
    [this.button, this.slider, this.clock] = [".play", ".scrub", ".clock"].map((name) => controls.querySelector(name));
    this.button.onclick = () => (this.timer ? this.pause() : this.play());
    this.slider.oninput = () => {
      this.pause();
      this.show(this.slider.valueAsNumber);
    };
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
    this.timer = setInterval(() => {
      this.show(this.frame + 1);
      if (this.frame === this.last) this.pause();
    }, 1000 * this.frameSeconds);
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.button.textContent = "Play";
  }

  show(frame) {
    this.frame = this.slider.value = frame;
    this.clock.textContent = this.onFrame(frame, this.last);
  }
}
