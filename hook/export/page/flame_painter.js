// Draws the visible rows of a flame graph or chart on a canvas.
"use strict";

const FLAME_ROW = 20; // Pixels.

class FlamePainter {
  #colours = new Map();

  // `look` is {colourOf(node), matches, zoomed, selected}; `matches` is a Set of symbols, or null.
  constructor(canvas, width, height, look) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.height = `${height}px`;
    Object.assign(this, { look, height, style: getComputedStyle(canvas) });
    this.font = `11.5px ${this.style.fontFamily}`;
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = this.font;
    this.characterWidth = this.pen.measureText("m").width;
  }

  paint(layout, scrollTop) {
    const first = Math.floor(scrollTop / FLAME_ROW);
    for (let depth = first; depth * FLAME_ROW < scrollTop + this.height; depth++) {
      const y = Math.round(depth * FLAME_ROW - scrollTop);
      for (const box of layout.row(depth)) {
        const x = Math.round(box.x);
        const width = Math.max(1, Math.round(box.x + box.width) - x - 1);
        if (box.node) this.#paintNode(box.node, x, y, width);
        else this.#paintRest(box.rest, x, y, width);
      }
    }
  }

  #paintNode(node, x, y, width) {
    const { colourOf, matches, zoomed, selected } = this.look;
    const { inlined } = node.symbol;
    const name = shownName(node.symbol);
    const matched = matches?.has(node.symbol);
    const colour = matched ? "match" : colourOf(node);
    const faded = !matched && (matches !== null || node.depth < zoomed.depth);
    const strength = faded ? 0.35 : colour === node.symbol.colour ? shadeOf(name) : 1;
    this.#fill(colour, inlined ? strength * 0.35 : strength, x, y, width);
    if (inlined && width > 3) this.#outline(colour, strength, 1, x, y, width);
    if (node === selected && node.parent !== null) this.#outline("text", 1, 1.5, x, y, width);
    const label = inlined && this.#room(width) >= name.length + 10 ? `${name} (inlined)` : name;
    this.#label(label, inlined, faded ? "muted" : "text", x, y, width);
  }

  #paintRest(nodes, x, y, width) {
    const matched = nodes.some((node) => this.look.matches?.has(node.symbol));
    this.#fill(matched ? "match" : "pseudo", 0.5, x, y, width);
    const label = `${formatCount(nodes.length)} more`;
    if (label.length <= this.#room(width)) this.#label(label, true, "muted", x, y, width);
  }

  #fill(colour, opacity, x, y, width) {
    this.pen.globalAlpha = opacity;
    this.pen.fillStyle = this.#resolve(colour);
    this.pen.fillRect(x, y, width, FLAME_ROW - 1);
  }

  #outline(colour, opacity, line, x, y, width) {
    this.pen.globalAlpha = opacity;
    this.pen.lineWidth = line;
    this.pen.strokeStyle = this.#resolve(colour);
    this.pen.strokeRect(x + line / 2, y + line / 2, width - line, FLAME_ROW - 1 - line);
  }

  // How many characters fit in a box.
  #room(width) {
    return Math.floor((width - 8) / this.characterWidth);
  }

  #label(text, italic, colour, x, y, width) {
    const room = this.#room(width);
    if (room < Math.min(3, text.length)) return;
    const shown = text.length > room ? `${text.slice(0, room - 1)}…` : text;
    this.pen.globalAlpha = 1;
    this.pen.font = italic ? `italic ${this.font}` : this.font;
    this.pen.fillStyle = this.#resolve(colour);
    this.pen.fillText(shown, x + 4, y + 14, width - 6);
  }

  #resolve(colour) {
    if (!this.#colours.has(colour)) {
      this.#colours.set(colour, this.style.getPropertyValue(`--${colour}`));
    }
    return this.#colours.get(colour);
  }
}

// Functions of one category differ a little, so that the eye can follow each.
function shadeOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 1009;
  return 1 - (hash % 4) * 0.07;
}

// The colour of a position from -1 (better) through 0 to 1 (worse).
function scaleColour(position) {
  return `scale-${3 + Math.round(3 * Math.max(-1, Math.min(1, position)))}`;
}
