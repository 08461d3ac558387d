// The console. It has a connection of its own, so the pictures go on while it waits in BLPOP or is
// in a transaction. The other connection, the viewer, is kept to the same user and database.

import { $ } from "./dom.js";
import { Link } from "./link.js";
import { printCommand, printNote, printReply } from "./log.js";
import { split, toText } from "./text.js";

const standing = new Map(); // the commands that made the console what it is, by what they set
const greeting = () => ["login", "database", "routing"].map((setting) => standing.get(setting)).filter(Boolean);

export const viewer = new Link({ limits: { maxBytes: 16 << 20, maxItems: 1000 }, greeting });

const link = new Link({ limits: { maxBytes: 16 << 10, maxItems: 300 }, greeting, onUnasked: printReply });

export function disconnect() {
  for (const each of [link, viewer]) each.close("The page was left.");
}

// settingOf says what a command sets, and how the viewer can set the same.
function settingOf(args) {
  const words = args.map((arg) => toText(arg).toUpperCase());
  const auth = words.indexOf("AUTH", 2);
  switch (words[0]) {
    case "AUTH": return ["login", args];
    case "HELLO": return auth > 0 ? ["login", args.slice(auth, auth + 3)] : [];
    case "SELECT": return ["database", args];
    case "READONLY": case "READWRITE": return ["routing", args];
    case "RESET": return ["all", args];
    default: return [];
  }
}

// startConsole calls beforeSwitch before the viewer changes its user or database, and onCommand after each command.
export function startConsole({ beforeSwitch, onCommand }) {
  const history = [];
  let [recalled, waiting, listening, queued] = [0, 0, false, []];
  const showStop = () => ($("stop").hidden = !waiting && !listening);
  link.onClose = (why, answered) => {
    [listening, queued] = [false, []];
    if (!answered) printNote(why);
    showStop();
  };

  async function follow(args) {
    const [setting, command] = settingOf(args);
    if (!setting) return;
    await beforeSwitch();
    if (setting === "all") standing.clear();
    else standing.set(setting, command);
    await viewer.send(command);
  }

  async function run(args) {
    const name = toText(args[0]).toUpperCase();
    printCommand(args);
    waiting++;
    const slow = setTimeout(showStop, 200);
    const [reply] = await link.send(args);
    waiting--;
    clearTimeout(slow);
    printReply(reply);
    if (reply.type === "+" && toText(reply.bytes) === "QUEUED") {
      queued.push(args);
    } else if (name === "EXEC" || name === "DISCARD" || name === "RESET") {
      for (const [i, done] of queued.splice(0).entries()) if (reply.items && reply.items[i]?.type !== "-") await follow(done);
    }
    if (reply.type !== "-" && !queued.includes(args)) {
      listening = /^([PS]?SUBSCRIBE|MONITOR)$/.test(name) || (listening && name !== "RESET");
      await follow(args);
    }
    showStop();
    onCommand(args);
  }

  $("prompt").onsubmit = (event) => {
    event.preventDefault();
    const args = split($("line").value);
    if (!args) return printNote("A quote is left open, or has no space after it.");
    if (args.length === 0) return;
    if (settingOf(args)[0] !== "login") history.push($("line").value);
    [recalled, $("line").value] = [history.length, ""];
    run(args);
  };
  $("stop").onclick = () => {
    link.close("Stopped. The next command starts a new connection.");
    $("line").focus();
  };
  $("line").onkeydown = (event) => {
    if (event.key === "Escape" && (waiting || listening)) $("stop").onclick();
    const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!move || event.isComposing) return;
    event.preventDefault();
    recalled = Math.min(Math.max(recalled + move, 0), history.length);
    $("line").value = history[recalled] ?? "";
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input:not([type=checkbox])")) return;
    event.preventDefault();
    $("line").focus();
  });
}
