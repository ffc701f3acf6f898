// A level painted from sprites, with its path. A long one is folded into strips, like text.

const TILE_PIXELS = 16; // a whole number, or seams would show between tiles
const STRIP_GAP = 1; // rows
const BEST_ASPECT = 1.4;

class LevelView {
  constructor(canvas, art) {
    Object.assign(this, { canvas, art, background: document.createElement("canvas") });
  }

  load({ columns, letters, moves }) {
    const { art, canvas, background } = this;
    const [x, y] = moves.map(runningSums);
    const rows = letters.length / columns;
    const strips = Math.max(1, Math.round(Math.sqrt(columns / (rows + STRIP_GAP) / BEST_ASPECT)));
    const width = art.foldColumns * Math.ceil(columns / strips / art.foldColumns);
    Object.assign(this, { x, y, width, rows, steps: x.length - 1 });
    canvas.width = background.width = width * TILE_PIXELS;
    canvas.height = background.height = (this.corner(columns - 1, rows)[1] / art.units) * TILE_PIXELS;

    const context = this.context(background);
    context.fillStyle = art.backdrop;
    for (let left = 0; left < columns; left += width) {
      context.fillRect(...this.corner(left, 0), Math.min(width, columns - left) * art.units, rows * art.units);
    }
    const layers = art.sprites.map(() => []);
    for (let tile = 0; tile < letters.length; tile++) layers[letters.charCodeAt(tile) - art.firstLetter].push(tile);
    art.sprites.forEach((shapes, sprite) => {
      if (!shapes.length) return;
      for (const tile of layers[sprite]) this.paintAt(context, shapes, this.corner(tile % columns, Math.floor(tile / columns)));
    });
  }

  // Show the whole path. Once the hero has set out, the part ahead of him is faint.
  show(step, { colour = this.art.trail } = {}) {
    const context = this.context(this.canvas);
    context.save();
    context.resetTransform();
    context.clearRect(0, 0, this.canvas.width, this.canvas.height);
    context.drawImage(this.background, 0, 0);
    context.restore();
    this.trail(context, this.steps, colour, step ? 0.3 : 1);
    this.trail(context, step, colour, 1);
    this.paintAt(context, this.art.hero, this.middle(step));
  }

  context(canvas) {
    const context = canvas.getContext("2d");
    const zoom = TILE_PIXELS / this.art.units;
    context.setTransform(zoom, 0, 0, zoom, 0, 0);
    return Object.assign(context, { lineJoin: "round" });
  }

  corner(x, y) {
    const strip = Math.floor(x / this.width);
    return [x % this.width, strip * (this.rows + STRIP_GAP) + y].map((tiles) => tiles * this.art.units);
  }

  middle(step) {
    return this.corner(this.x[step], this.y[step]).map((value) => value + this.art.units / 2);
  }

  paintAt(context, shapes, place) {
    context.save();
    context.translate(...place);
    paintShapes(context, shapes);
    context.restore();
  }

  trail(context, steps, colour, opacity) {
    const stripOf = (step) => Math.floor(this.x[step] / this.width);
    context.save();
    context.beginPath();
    for (let step = 0; step <= steps; step++) {
      if (stripOf(step) === stripOf(step - 1)) context.lineTo(...this.middle(step));
      else context.moveTo(...this.middle(step));
    }
    Object.assign(context, { globalAlpha: opacity, strokeStyle: colour, lineWidth: 0.24 * this.art.units });
    context.stroke();
    context.restore();
  }
}
