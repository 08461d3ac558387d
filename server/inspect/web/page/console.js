// The console. It has a connection of its own, so the pictures go on while it waits in BLPOP or is
// in a transaction. The other connection, the viewer, is kept to the same user and database.

import { $ } from "./dom.js";
import { Link } from "./link.js";
import { printCommand, printNote, printReply } from "./log.js";
import { split, toText } from "./text.js";

const standing = new Map(); // the commands that made the console what it is, by what they set
const greeting = () => ["login", "database", "routing"].map((setting) => standing.get(setting)).filter(Boolean);

export const viewer = new Link({ limits: { maxBytes: 16 << 20, maxItems: 1000 }, greeting });

const link = new Link({ limits: { maxBytes: 16 << 10, maxItems: 300 }, greeting, onReply: printReply });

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

// startConsole calls beforeSwitch before the viewer changes its user or database. For each command,
// onCommand gives what to do before it and after it.
export function startConsole({ beforeSwitch, onCommand }) {
  const history = [];
  let turn = Promise.resolve(); // keeps commands in the order in which they were typed
  let [recalled, waiting, listening, queued, closes] = [0, 0, false, [], 0];
  const showStop = () => ($("stop").hidden = !waiting && !listening);
  link.onClose = (why, answered) => {
    [listening, queued] = [false, []];
    closes++;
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
    const { before, after } = onCommand(args);
    // The viewer may be held up, as by CLIENT PAUSE, and this command may be what frees it.
    await (turn = turn.then(() => Promise.race([before().catch(reportError), new Promise((resolve) => setTimeout(resolve, 1000))])));
    printCommand(args);
    waiting++;
    const slow = setTimeout(showStop, 200);
    const [reply] = await link.send(args);
    waiting--;
    clearTimeout(slow);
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
    await after();
  }

  // Each line is a command, and waits for the one before. The rest are dropped with the connection,
  // since on a new one they might be outside their transaction.
  async function submit() {
    const lines = $("line").value.split("\n").filter((line) => line.trim());
    const commands = lines.map(split);
    const bad = commands.indexOf(null);
    if (bad >= 0) return printNote(`A quote is left open${lines.length > 1 ? ` in command ${bad + 1}` : ""}, or has no space after it.`);
    history.push(...lines.filter((_, i) => settingOf(commands[i])[0] !== "login"));
    [recalled, $("line").value] = [history.length, ""];
    const closesBefore = closes;
    for (const args of commands) {
      if (closes > closesBefore) return printNote("The remaining lines were not sent.");
      await run(args);
    }
  }

  // A phone's keyboard may not say which key was pressed, but it does ask for a line break.
  $("line").onbeforeinput = (event) => {
    if (event.inputType !== "insertLineBreak") return;
    event.preventDefault();
    submit();
  };
  $("stop").onclick = () => {
    link.close("Stopped. The next command starts a new connection.");
    $("line").focus();
  };
  $("line").onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape" && (waiting || listening)) $("stop").onclick();
    const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!move || $("line").value.includes("\n")) return;
    event.preventDefault();
    recalled = Math.min(Math.max(recalled + move, 0), history.length);
    $("line").value = history[recalled] ?? "";
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("textarea, input:not([type=checkbox])")) return;
    event.preventDefault();
    $("line").focus();
  });
}
