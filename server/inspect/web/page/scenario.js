// Plays a view's scenario, a step at a time.
//
// A scenario names only keys of its own, under a prefix drawn at random. They are deleted when it
// is left, and have a deadline in case the page cannot do that. It changes no setting, and writes
// nothing where that might have another key evicted.

import { viewer } from "./console.js";
import { $ } from "./dom.js";
import { printCommand, printNote, printReply } from "./log.js";
import { number, size, toText } from "./text.js";

export const lifetime = 600; // seconds
const pause = 3500; // milliseconds between steps
const left = new Error("the scenario has been left");

// A Run is what a scenario is given.
class Run {
  keys = new Map(); // whether each needs an EXPIRE after a write, by name
  steps = 0;
  link = viewer;

  constructor(look) {
    this.look = look;
  }

  // In a cluster the prefix is a hash tag, and must be of a slot that is served here.
  async choosePrefix() {
    for (let tries = 0; tries < 200; tries++) {
      this.prefix = `demo:{${crypto.randomUUID().slice(0, 8)}}:`;
      const [reply] = await viewer.send(["INSPECT", "KEY", this.prefix]);
      if (reply.type !== "-" || !/^(MOVED|ASK) /.test(toText(reply.bytes))) return;
    }
  }

  // key names a key. With ownDeadline, the scenario's commands give it one.
  key(name, { ownDeadline = false } = {}) {
    this.keys.set(this.prefix + name, !ownDeadline);
    return this.prefix + name;
  }

  // setting gives a threshold, or its default if the user may not ask.
  async setting(name, usual) {
    const [reply] = await viewer.send(["CONFIG", "GET", name]);
    return reply.items?.length ? Number(toText(reply.items[1].bytes)) : usual;
  }

  // whyNoWrites returns nothing if it is safe to write so many bytes.
  async whyNoWrites(bytes = 1 << 20) {
    const info = await viewer.info("memory", "replication", "server");
    if (info.redis_mode === "sentinel") return "A sentinel holds no data, so this scenario needs another server.";
    if (info.role !== "master") return "This scenario writes keys of its own, so it needs a primary.";
    // The margin is for the database's table, which one more key may double.
    if (info.maxmemory > 0 && 1.5 * info.used_memory + bytes > info.maxmemory) {
      return `This scenario needs ${size(bytes)} free below maxmemory, and half of what is used besides, so that none of your keys is evicted for it.`;
    }
  }

  // prepare writes without showing it.
  async prepare(commands, bytes) {
    const why = await this.whyNoWrites(bytes);
    if (why) throw new Error(why);
    if (this.over) throw left;
    this.wrote = true;
    const deadlines = [...this.keys].filter(([, needs]) => needs).map(([key]) => ["EXPIRE", key, lifetime]);
    return (await viewer.send(...commands, ...deadlines)).slice(0, commands.length);
  }

  // write is a step: it says what happens, runs commands, and has the picture show the result. For
  // options, see the state in app.js.
  write(caption, commands, { bytes, ...options } = {}) {
    return this.#step(caption, commands, options, () => this.prepare(commands, bytes));
  }

  // read is a step whose commands write nothing.
  read(caption, commands = [], options = {}) {
    return this.#step(caption, commands, options, () => viewer.send(...commands));
  }

  async #step(caption, commands, { mayFail, ...options }, send) {
    if (this.steps > 0 && !this.over) await new Promise((resolve) => this.awaitTurn(resolve));
    if (this.over) throw left;
    const replies = await send();
    if (this.over) throw left;
    const shown = commands.length > 5 ? 2 : 5;
    commands.slice(0, shown).forEach((command, i) => (printCommand(command), printReply({ ...replies[i], items: replies[i].items?.slice(0, 6) })));
    if (commands.length > shown) printNote(`… and ${number(commands.length - shown)} more commands`);
    const failed = replies.find((reply) => reply.type === "-");
    if (failed && !mayFail) throw new Error(toText(failed.bytes));
    this.subject = options.key ?? this.subject; // the console may have turned the picture to another key
    const { model, error } = await this.look({ ...options, key: this.subject });
    if (this.over) throw left;
    if (error) throw new Error(error);
    if (this.subject && !model?.value) throw new Error("The scenario's key is gone.");
    $("caption").textContent = typeof caption === "function" ? caption(model, replies) : caption;
    $("scenario").dataset.step = ++this.steps;
    return model;
  }

  cleanUp() {
    this.over = true;
    return this.wrote ? viewer.send(["DEL", ...this.keys.keys()]) : undefined;
  }
}

// A Player is the bar above the picture. Its state is ready, busy, waiting or done.
export class Player {
  #run = null;
  #proceed = null;
  #timer = 0;
  #playing = false;

  // look has the picture show a step.
  constructor(look) {
    this.look = look;
    $("play").onclick = () => (this.#playing ? this.#pause() : this.#goOn(true));
    $("step").onclick = () => this.#goOn(false);
    $("clean").onclick = () => ($("play").focus(), this.leave());
  }

  get active() {
    return this.#run !== null;
  }

  offer(scenario) {
    this.scenario = scenario;
    $("caption").textContent = scenario.invitation;
    $("scenario").dataset.step = 0;
    this.#show("ready");
  }

  async leave() {
    const run = this.#run;
    if (!run) return;
    [this.#run, this.#playing] = [null, false];
    const cleaned = run.cleanUp();
    this.#advance();
    this.offer(this.scenario);
    await Promise.all([cleaned, this.look({})]);
  }

  #pause() {
    this.#playing = false;
    clearTimeout(this.#timer);
    this.#show($("scenario").dataset.state);
  }

  #goOn(playing) {
    const state = $("scenario").dataset.state;
    if (state === "ready" || state === "done") return this.#start(playing);
    this.#playing = playing;
    this.#advance();
  }

  #advance() {
    clearTimeout(this.#timer);
    this.#show("busy");
    this.#proceed?.();
    this.#proceed = null;
  }

  async #start(playing) {
    this.leave();
    const run = (this.#run = new Run(this.look));
    run.awaitTurn = (proceed) => {
      this.#proceed = proceed;
      if (this.#playing) this.#timer = setTimeout(() => this.#advance(), pause);
      this.#show("waiting");
    };
    this.#playing = playing;
    this.#show("busy");
    try {
      await run.choosePrefix();
      await this.scenario.play(run);
    } catch (error) {
      if (run.over) return;
      $("caption").textContent = error.message + (/^NOPERM .*\bkey\b/.test(error.message) ? ". A scenario's keys start with demo:" : "");
    }
    if (run.over) return;
    this.#playing = false;
    this.#show("done");
  }

  #show(state) {
    $("scenario").dataset.state = state;
    $("play").textContent = this.#playing ? "Pause" : state === "done" ? "Again" : "Play";
    $("clean").hidden = state === "ready";
  }
}
