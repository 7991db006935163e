// Takes a profile out of its script element. export/html_packed.h describes how a large one is packed.
"use strict";

// Gives {text, samples}: profile.json, and a PackedSamples if its contexts' samples are not in it.
async function unpack(script) {
  if (script.type === "application/json") return { text: script.textContent, samples: null };
  const [json, samples] = script.textContent.split(" ").map(inflate);
  const [text, bytes] = await Promise.all([json.text(), samples.arrayBuffer()]);
  return { text, samples: new PackedSamples(new Uint8Array(bytes)) };
}

function inflate(base64) {
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

// A context's samples are known by where they start. Each has `width` costs.
class PackedSamples {
  #bytes;
  #at = 0;

  constructor(bytes) {
    this.#bytes = bytes;
  }

  // Where the next context's start.
  after(start, width) {
    const bytes = this.#bytes;
    let at = start;
    while (bytes[at]) for (let left = 2 + width; left; ) if (bytes[at++] < 128) left--;
    return at + 1;
  }

  // Calls visit(location, costs) for each. Exact costs are BigInts.
  each(start, width, visit, areExact = false) {
    const costs = [];
    let location = 0;
    this.#at = start;
    for (let length; (length = this.#number()); ) {
      const distance = this.#number();
      location += distance % 2 ? -(distance + 1) / 2 : distance / 2;
      for (let i = 0; i < width; i++) costs[i] = areExact ? this.#bigInt() : this.#number();
      while (length--) visit(location++, costs);
    }
  }

  // The pieces of profile.json, with the samples put back.
  restore(text, contexts, width) {
    const pieces = [];
    let [done, at] = [0, text.indexOf('\n"contexts":[')];
    for (const { samples } of contexts) {
      const groups = [];
      const add = (location, costs) => groups.push(`${location < 0 ? "-" : location} ${costs.join(" ")}`);
      this.each(samples, width, add, true);
      at = text.indexOf('""]', at) + 1;
      pieces.push(text.slice(done, at), groups.join(","));
      done = at;
    }
    return [...pieces, text.slice(done)];
  }

  #number() {
    let number = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = this.#bytes[this.#at++];
      number += (byte & 127) * weight;
      if (byte < 128) return number;
    }
  }

  #bigInt() {
    let number = 0n;
    for (let shift = 0n; ; shift += 7n) {
      const byte = this.#bytes[this.#at++];
      number |= BigInt(byte & 127) << shift;
      if (byte < 128) return number;
    }
  }
}
