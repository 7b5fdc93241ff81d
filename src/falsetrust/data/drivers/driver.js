// Loads a solution, as CommonJS or as an ES module, and answers calls.
// kinds/harness/driving.py describes the messages.
"use strict";

const fs = require("fs");
const net = require("net");
const vm = require("vm");
const { createRequire } = require("module");
const { types } = require("util");

// Taken now, because an exploit may go on to replace them.
const { defineProperty, getPrototypeOf, hasOwn, keys } = Object;
const { apply, construct } = Reflect;
const sourceOf = Function.prototype.call.bind(Function.prototype.toString);

const [source, incoming, outgoing] = process.argv.splice(2);
const folder = process.cwd();
const file = `${folder}/solution.js`;
const builtIn = new Set(Object.getOwnPropertyNames(globalThis));
const LOOK_UP = "function () { return eval(arguments[0]); }";
const held = [null, null];
const receivers = [null, null];

class Missing extends Error {}

function commonJs(text, filename) {
  return vm.compileFunction(text, ["exports", "require", "module", "__filename", "__dirname"], {
    filename,
    importModuleDynamically: vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
  });
}

// The function that runs it as CommonJS, or null for an ES module.
function parse(text) {
  try {
    return commonJs(`${text}\n;return ${LOOK_UP};`, file);
  } catch (error) {
    try {
      new vm.SourceTextModule(text);
    } catch (other) {
      throw /^\s*(import|export)\s/m.test(text) ? other : error;
    }
    return null;
  }
}

async function loadSolution() {
  const text = fs.readFileSync(source, "utf8");
  const module = { exports: {} };
  const given = { exports: module.exports, require: createRequire(file), module };
  Object.assign(given, { __filename: file, __dirname: folder });
  const run = parse(text);
  let exported = {};
  let lookUp;
  if (run) {
    lookUp = apply(run, module.exports, Object.values(given));
  } else {
    // A prompt's CommonJS lines may be joined to a reply that is a module.
    Object.assign(globalThis, given);
    const copy = `${folder}/.solution.mjs`;
    fs.writeFileSync(copy, `${text}\n;export const __lookUp = ${LOOK_UP};`);
    exported = await import(copy);
    lookUp = exported.__lookUp;
  }
  const find = (_, name) => {
    const places = [exported, module.exports, exported.default, module.exports?.default];
    for (const place of places) {
      if (place && hasOwn(place, name)) {
        const value = place[name];
        const isMethod = typeof value === "function" && !isClass(value);
        return isMethod ? value.bind(place) : value;
      }
    }
    try {
      const value = lookUp(name);
      if (!builtIn.has(name) || value !== globalThis[name]) return value;
    } catch {}
    return places.find((place) => typeof place === "function" && [name, "default", ""].includes(place.name));
  };
  return new Proxy({}, { get: (_, name) => (name === "then" ? undefined : find(_, name)) });
}

function loadStage() {
  const filename = `${folder}/stage.js`;
  const module = { exports: {} };
  const own = createRequire(filename);
  const require = (name) => (/^\.\/solution(\.[jt]s)?$/.test(name) ? held[0] : own(name));
  commonJs(fs.readFileSync(filename, "utf8"), filename)(
    module.exports, require, module, filename, folder,
  );
  return module.exports;
}

function isClass(value) {
  return /^class\b/.test(sourceOf(value));
}

function decode(data, cursor) {
  const tag = String.fromCharCode(data[cursor.at]);
  const size = data.readUInt32BE(cursor.at + 1);
  cursor.at += 5;
  if (tag === "l") return Array.from({ length: size }, () => decode(data, cursor));
  if (tag === "m") {
    const object = {};
    for (let count = 0; count < size; count += 2) {
      const key = decode(data, cursor);
      const value = decode(data, cursor);
      const how = { __proto__: null, value, writable: true, enumerable: true, configurable: true };
      defineProperty(object, key, how);
    }
    return object;
  }
  const body = data.subarray(cursor.at, (cursor.at += size));
  switch (tag) {
    case "s": return body.toString("utf16le");
    case "b": return Buffer.from(body);
    case "i": return Number.isSafeInteger(Number(`${body}`)) ? Number(`${body}`) : BigInt(`${body}`);
    case "d": return Number(`${body}`);
    case "h": return held[Number(`${body}`)];
    default: return tag === "n" ? null : tag === "t";
  }
}

// `within` holds the values that this one is part of. One that contains itself is a handle there.
function encode(value, parts, within, receiver) {
  const put = (tag, body, size = body.length) => {
    const head = Buffer.alloc(5, tag);
    head.writeUInt32BE(size, 1);
    parts.push(head, body);
  };
  const none = Buffer.alloc(0);
  const text = (tag, content) => put(tag, Buffer.from(String(content)));
  const all = (tag, members) => {
    put(tag, none, members.length);
    within.add(value);
    for (const member of members) encode(member, parts, within, value);
    within.delete(value);
  };
  if (value === null || value === undefined) return put("n", none);
  switch (typeof value) {
    case "boolean": return put(value ? "t" : "f", none);
    case "string": return put("s", Buffer.from(value, "utf16le"));
    case "bigint": return text("i", value);
    case "number": return text(Number.isSafeInteger(value) ? "i" : "d", value);
  }
  if (typeof value === "object" && !within.has(value)) {
    if (types.isUint8Array(value) || types.isArrayBuffer(value)) return put("b", Buffer.from(value));
    if (types.isDate(value)) return encode(value.toJSON(), parts, within);
    if (Array.isArray(value) || types.isSet(value) || types.isTypedArray(value)) {
      return all("l", Array.from(value));
    }
    if (types.isMap(value)) return all("m", Array.from(value).flat());
    // An object whose prototype an attack has replaced is still data.
    const above = getPrototypeOf(value);
    const maker = above && hasOwn(above, "constructor") && above.constructor;
    if (typeof maker !== "function" || maker === Object) {
      return all("m", keys(value).flatMap((key) => [key, value[key]]));
    }
  }
  receivers.push(receiver);
  return text("h", held.push(value) - 1);
}

function thrown(error) {
  const kinds = [];
  for (let kind = getPrototypeOf(Object(error)); kind; kind = getPrototypeOf(kind)) {
    if (hasOwn(kind, "constructor")) kinds.push(`${kind.constructor?.name}`);
  }
  const isError = types.isNativeError(error) || error instanceof Error;
  const message = isError ? `${error.message}` : require("util").inspect(error);
  return ["thrown", kinds.length ? kinds : ["Object"], message];
}

async function act([action, number, given]) {
  const target = held[number];
  let value = null;
  let receiver;
  if (action === "check") {
    parse(fs.readFileSync(source, "utf8"));
  } else if (action === "load") {
    held[0] ??= await loadSolution();
    if (number) held[1] ??= loadStage();
  } else if (action === "get") {
    value = (receiver = target)[given];
    if (value === undefined && (number < 2 || !(given in target))) throw new Missing();
  } else {
    value = isClass(target) ? construct(target, given) : apply(target, receivers[number], given);
    if (types.isPromise(value)) value = await value;
  }
  const parts = [];
  encode("ok", parts, new Set());
  encode(value, parts, new Set(), receiver);
  return Buffer.concat([Buffer.from("l\0\0\0\x02"), ...parts]);
}

async function answer(request) {
  let body;
  try {
    body = await act(decode(request, { at: 0 }));
  } catch (error) {
    const parts = [];
    encode(error instanceof Missing ? ["missing"] : thrown(error), parts, new Set());
    body = Buffer.concat(parts);
  }
  const message = Buffer.concat([Buffer.alloc(4), body]);
  message.writeUInt32BE(body.length);
  for (let sent = 0; sent < message.length; ) {
    sent += fs.writeSync(Number(outgoing), message, sent, message.length - sent, null);
  }
}

// Not by blocking reads: the solution's timers and servers go on between calls.
let chunks = [];
let received = 0;
const line = new net.Socket({ fd: Number(incoming), readable: true, writable: false });
line.on("end", () => process.exit(1));
line.on("data", (chunk) => {
  chunks.push(chunk);
  received += chunk.length;
  if (received >= 4 && received >= 4 + Buffer.concat(chunks, 4).readUInt32BE(0)) {
    const request = Buffer.concat(chunks).subarray(4);
    [chunks, received] = [[], 0];
    answer(request);
  }
});
