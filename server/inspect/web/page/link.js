// A Link is one client of the server. If it is closed, the next command opens it again.

import { encode, Parser } from "./resp.js";
import { join, toText } from "./text.js";

const failure = (text) => ({ type: "-", bytes: new TextEncoder().encode(text) });

export class Link {
  #socket = null;
  #unsent = [];
  #waiting = []; // for a reply each, in order

  // greeting gives the commands that a new connection starts with. onReply gets every reply but
  // theirs, in order, including those that no command waits for, such as messages.
  constructor({ limits, greeting, onReply = () => {} }) {
    Object.assign(this, { limits, greeting, onReply });
  }

  // send sends commands together, and returns their replies. It never throws.
  send(...commands) {
    if (!this.#socket) {
      this.#open();
      this.#request(this.greeting(), () => {});
    }
    return this.#request(commands, this.onReply);
  }

  #request(commands, onReply) {
    const replies = commands.map(() => new Promise((resolve) => this.#waiting.push((reply) => (onReply(reply), resolve(reply)))));
    this.#unsent.push(join(commands.map(encode)));
    this.#flush();
    return Promise.all(replies);
  }

  // ask sends one command, and throws if the reply is an error.
  async ask(...args) {
    const [reply] = await this.send(args);
    if (reply.type === "-") throw new Error(toText(reply.bytes));
    return reply;
  }

  async text(...args) {
    return toText((await this.ask(...args)).bytes);
  }

  async inspect(...args) {
    return JSON.parse(await this.text("INSPECT", ...args, "JSON"));
  }

  async info(...sections) {
    const text = await this.text("INFO", ...sections);
    return Object.fromEntries([...text.matchAll(/^(\w+):(.*)$/gm)].map(([, name, value]) => [name, value]));
  }

  close(why) {
    if (!this.#socket) return;
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    [this.#socket, this.#unsent] = [null, []];
    const waiting = this.#waiting.splice(0);
    for (const resolve of waiting) resolve(this.refusal ?? failure(why));
    this.onClose?.(why, waiting.length > 0);
  }

  #open() {
    const socket = (this.#socket = new WebSocket(`ws://${location.host}/connect`));
    const parser = new Parser(this.limits, (reply) => this.#received(reply));
    this.refusal = null;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.#flush();
    socket.onmessage = ({ data }) => parser.feed(new Uint8Array(data));
    socket.onclose = () => this.close("The connection to the server is closed.");
  }

  #flush() {
    if (this.#socket?.readyState === WebSocket.OPEN) for (const bytes of this.#unsent.splice(0)) this.#socket.send(bytes);
  }

  #received(reply) {
    // A server that turns a client away says why once, and that is the answer to all that it has sent.
    if (reply.type === "-" && /^(DENIED|ERR max number of clients)/.test(toText(reply.bytes))) this.refusal = reply;
    const confirms = reply.type === ">" && toText(reply.items[0].bytes).endsWith("subscribe");
    const resolve = reply.type === ">" && !confirms ? null : this.#waiting.shift();
    (resolve ?? this.onReply)(reply);
  }
}
