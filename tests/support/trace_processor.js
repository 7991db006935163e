// Runs Perfetto's trace processor, as its UI does in a worker, and prints the rows of each query.
// usage: node trace_processor.js UI_FOLDER TRACE SQL...
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const [folder, trace, ...queries] = process.argv.slice(2);
const { stdout } = process;

function varint(value) {
  const bytes = [];
  for (; value > 127; value = Math.floor(value / 128)) bytes.push((value % 128) + 128);
  return Buffer.from([...bytes, value]);
}

const integerField = (number, value) => Buffer.concat([varint(number * 8), varint(value)]);
const bytesField = (number, bytes) =>
  Buffer.concat([varint(number * 8 + 2), varint(bytes.length), bytes]);

function readVarint(cursor) {
  let value = 0n;
  for (let shift = 0n; ; shift += 7n) {
    const byte = cursor.bytes[cursor.at++];
    value |= BigInt(byte & 127) << shift;
    if (byte < 128) return Number(BigInt.asIntN(64, value));
  }
}

// The values of one field of a message. The replies hold only varints and bytes.
function valuesOf(bytes, wanted) {
  const values = [];
  for (const cursor = { bytes, at: 0 }; cursor.at < bytes.length; ) {
    const tag = readVarint(cursor);
    let value = readVarint(cursor);
    if (tag % 8 === 2) value = bytes.subarray(cursor.at, (cursor.at += value));
    if (tag >> 3 === wanted) values.push(value);
  }
  return values;
}

function cellsOf(batch) {
  const [NULL, INTEGER] = [1, 2];
  const integers = { bytes: Buffer.concat(valuesOf(batch, 2)), at: 0 };
  const texts = Buffer.concat(valuesOf(batch, 5)).toString().split("\0").reverse();
  return [...Buffer.concat(valuesOf(batch, 1))].map((type) =>
    type === NULL ? null : type === INTEGER ? readVarint(integers) : texts.pop(),
  );
}

function rowsOf(reply) {
  const results = valuesOf(reply, 1).flatMap((message) => valuesOf(message, 203));
  const error = results.flatMap((result) => valuesOf(result, 2)).join("");
  if (error) throw new Error(error);
  const width = valuesOf(results[0], 1).length;
  const cells = results.flatMap((result) => valuesOf(result, 3)).flatMap(cellsOf);
  return Array.from({ length: cells.length / width }, (_, row) =>
    cells.slice(row * width, (row + 1) * width),
  );
}

function startWorker() {
  globalThis.self = globalThis;
  globalThis.location = { href: "http://localhost/engine_bundle.js" };
  globalThis.WorkerGlobalScope = class {};
  globalThis.XMLHttpRequest = class {
    open(method, url) {
      this.file = path.join(folder, path.basename(url));
    }
    send() {
      this.response = fs.readFileSync(this.file);
    }
  };
  const source = fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8");
  // The bundle must not find out that it is in Node.
  vm.runInThisContext(`(function (process) {${source}\n})`)();
}

function main() {
  const [APPEND, FINISH, QUERY, CHUNK] = [1, 2, 3, 1 << 24];
  let replies;
  let sequence = 0;
  const port = { postMessage: (bytes) => replies.push(Buffer.from(bytes)) };
  globalThis.onmessage({ data: port });
  function ask(method, ...fields) {
    replies = [];
    const request = [integerField(1, sequence++), integerField(2, method), ...fields];
    port.onmessage({ data: new Uint8Array(bytesField(1, Buffer.concat(request))) });
    return Buffer.concat(replies);
  }
  const bytes = fs.readFileSync(trace);
  for (let at = 0; at < bytes.length; at += CHUNK)
    ask(APPEND, bytesField(101, bytes.subarray(at, at + CHUNK)));
  ask(FINISH);
  const answer = (sql) => rowsOf(ask(QUERY, bytesField(103, bytesField(1, Buffer.from(sql)))));
  stdout.write(JSON.stringify(queries.map(answer)));
}

console.log = console.error;
startWorker();
setTimeout(main);
