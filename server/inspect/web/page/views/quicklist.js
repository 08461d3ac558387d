import { h, meter, note } from "../dom.js";
import { bare, number, size } from "../text.js";

function draw(list, { facts, look }) {
  const largest = Math.max(...list.nodes.map((node) => node.size), 8 << 10);
  const drawNode = ({ first, len, size: bytes, compressed, head, tail }) =>
    h("li", h(".card", { id: `node ${head ?? first}`, state: `${len} ${bytes} ${compressed}`, onpick: () => look({ from: first, inside: true }) },
      h("b", `${number(len)} element${len > 1 ? "s" : ""}`),
      h("span.faint", `from index ${number(first)}`),
      meter(compressed ?? bytes, largest),
      h("span.faint", compressed ? `${size(bytes)}, in ${size(compressed)} of LZF` : size(bytes)),
      !compressed && [h("code", bare(head)), len > 1 && h("code", `… ${bare(tail)}`)]));
  return [facts({ length: number(list.len) }), h("ol.cards.linked", list.nodes.map(drawNode)), note("Pick a node to see its ziplist.")];
}

async function play(run) {
  const key = run.key("queue");
  const jobs = (from, count) => Array.from({ length: count }, (_, i) => `job-${String(from + i).padStart(12, "0")}`);
  await run.write("A short list is one node, which holds a ziplist.", [["RPUSH", key, ...jobs(1, 100)]], { key });
  await run.write("When the last node is full, at 8 KiB by default, another is linked after it.", [["RPUSH", key, ...jobs(101, 1100)]]);
  await run.write("The first node is full too, so a push at that end starts a new one.", [["LPUSH", key, "an-urgent-job-first"]]);
  await run.write("An insert into a full node splits it. No more than one node's bytes ever move.", [["LINSERT", key, "BEFORE", ...jobs(700, 1), "a-job-that-jumps-in"]]);
}

export default {
  title: "Quicklist",
  about: "A list is a doubly linked list of ziplists: few pointers, and few bytes to move.",
  chapter: "docs/guide/ziplist-and-intset.md",
  source: "quicklist/quicklist.go",
  count: 12,
  inside: "Inside a node",
  draw,
  scenario: { invitation: "Fill a list until its nodes overflow and split.", play },
};
