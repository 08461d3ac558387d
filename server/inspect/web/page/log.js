// The console's record of commands and replies, printed as redis-cli prints them.

import { $, h, when } from "./dom.js";
import { asTyped, number, quote, toText } from "./text.js";

const maxEntries = 200;
const unprinted = [];

// Entries wait for the next frame, so a flood from MONITOR costs no more than a full log.
function print(entry) {
  if (unprinted.push(entry) > maxEntries) unprinted.shift();
  else if (unprinted.length === 1) requestAnimationFrame(flush);
}

function flush() {
  const log = $("log");
  log.append(...unprinted.splice(0).map((entry) => entry()));
  while (log.children.length > maxEntries) log.firstChild.remove();
  scrollToEnd();
}

const scrollToEnd = () => ($("log").scrollTop = $("log").scrollHeight);
new ResizeObserver(scrollToEnd).observe($("log"));

export const printNote = (text) => print(() => h("p.hint", text));

export function printCommand(args) {
  const words = [];
  for (const arg of args) if (words.join(" ").length < 90) words.push(asTyped(arg).replace(/^(.{32}).{68,}$/u, "$1…"));
  const more = args.length - words.length;
  const secretFrom = words.findIndex((word, i) => /^auth$/i.test(word) && (i === 0 || /^hello$/i.test(words[0]))) + 1;
  if (secretFrom) words.splice(secretFrom, Infinity, "••••");
  if (more) words.push(`… and ${number(more)} more`);
  print(() => h("pre.command", words.join(" ")));
}

export const printReply = (reply) => print(() => h(`pre.reply${when(reply.type === "-", "error")}${when(reply.items, "list")}`, format(reply)));

function format({ type, bytes, items, length }) {
  if (type === "_") return "(nil)";
  if (type === "#") return toText(bytes) === "t" ? "(true)" : "(false)";
  if (items) return formatList(items, length, type);
  const rest = length > bytes.length ? ` … and ${number(length - bytes.length)} more bytes` : "";
  const lines = () => toText(bytes).replace(/[^\n\P{C}]/gu, "").trimEnd();
  const isReport = type === "=" || (type === "$" && /^(# \w+\r\n|id=\d+ addr=|cluster_state:|[0-9a-f]{40} .*@)/.test(toText(bytes)));
  if (type === "$" && !isReport) return quote(bytes) + rest;
  return ({ "-": "(error) ", ":": "(integer) ", ",": "(double) ", "(": "(big number) " }[type] ?? "") + lines() + rest;
}

function formatList(items, length, type) {
  const [name, sign] = { "%": ["hash", "#"], "~": ["set", "~"] }[type] ?? ["array", ")"];
  if (length === 0) return `(empty ${name})`;
  const each = type === "%" ? 2 : 1;
  const count = Math.ceil(items.length / each);
  const lines = Array.from({ length: count }, (_, i) => {
    const label = `${String(i + 1).padStart(String(count).length)}${sign} `;
    const [first, value] = items.slice(each * i, each * (i + 1)).map(format);
    const text = value === undefined ? first : `${first} =>${value.includes("\n") ? "\n" : " "}${value}`;
    return label + text.replaceAll("\n", `\n${" ".repeat(label.length)}`);
  });
  if (length > each * count) lines.push(`… and ${number(length / each - count)} more`);
  return lines.join("\n");
}
