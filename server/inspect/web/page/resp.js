// RESP2 and RESP3, from the client's side.

import { join, toBytes, toText } from "./text.js";

export const encode = (args) =>
  join([`*${args.length}\r\n`, ...args.map(toBytes).flatMap((arg) => [`$${arg.length}\r\n`, arg, "\r\n"])]);

// A Parser turns bytes into replies: {type, bytes, length} or {type, items, length}, where type is the
// first character on the wire. It keeps only the start of a long string or list, so that a reply
// of any size passes through in little memory. length is that of the whole.
export class Parser {
  #input = new Uint8Array();
  #at = 0;
  #itemsLeft = 0;
  #steps = this.#replies();

  constructor({ maxBytes, maxItems }, onReply) {
    Object.assign(this, { maxBytes, maxItems, onReply });
  }

  feed(bytes) {
    [this.#input, this.#at] = [bytes, 0];
    this.#steps.next();
  }

  // The generators yield when they have used up the input.
  *#replies() {
    for (;;) {
      this.#itemsLeft = this.maxItems;
      this.onReply(yield* this.#reply());
    }
  }

  *#reply() {
    const line = yield* this.#take((rest) => rest.indexOf(10) + 1);
    const type = String.fromCharCode(line.bytes[0]);
    if (!"$=*%~>|".includes(type)) return { type, bytes: line.bytes.subarray(1, line.length - 2), length: line.length - 3 };
    const length = parseInt(toText(line.bytes.subarray(1)));
    if (length < 0) return { type: "_" };
    if ("$=".includes(type)) {
      const { bytes } = yield* this.#take((rest, taken) => (length + 2 - taken <= rest.length ? length + 2 - taken : 0));
      const start = type === "=" ? "txt:".length : 0;
      return { type, bytes: bytes.subarray(start, length), length: length - start };
    }
    const reply = { type, items: [], length: "%|".includes(type) ? 2 * length : length };
    for (let i = 0; i < reply.length; i++) {
      const wanted = this.#itemsLeft-- > 0;
      const item = yield* this.#reply();
      if (wanted) reply.items.push(item);
    }
    return type === "|" ? yield* this.#reply() : reply;
  }

  // take reads until endIn, which is shown the input, gives the place of an end.
  *#take(endIn) {
    const pieces = [];
    for (let length = 0; ; yield) {
      const rest = this.#input.subarray(this.#at);
      const end = endIn(rest, length);
      const piece = end ? rest.subarray(0, end) : rest;
      if (length < this.maxBytes) pieces.push(piece.subarray(0, this.maxBytes - length));
      length += piece.length;
      this.#at += piece.length;
      if (end) return { bytes: join(pieces), length };
    }
  }
}
