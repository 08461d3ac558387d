import { h, meter, note, table } from "../dom.js";
import { number, size } from "../text.js";

function draw(stream, { facts, look }) {
  const drawBlock = ({ base, last, live, tombstones, used, names }) =>
    h("li", h(".card", { id: `block ${base}`, onpick: () => look({ from: base, inside: true }) },
      h("code", base), h("code", `… ${last}`),
      meter(live, live + tombstones),
      h("b", `${number(live)} live`, tombstones > 0 && `, ${number(tombstones)} deleted`),
      h("span.faint", `${size(used)}; shares ${names}`)));
  const drawEntry = ({ id, shares, tombstone, fields }) =>
    ({ id: `entry ${id}`, cells: [h("code", id), shares ? "shared" : "its own", tombstone ? h("span.faint", "tombstone") : h("code", fields)] });
  const entries = stream.blocks[0]?.entries;
  return [
    facts({ length: number(stream.len), blocks: number(stream.blockCount), groups: stream.groups, "last ID": stream.lastID }),
    h("ol.cards", stream.blocks.map(drawBlock)),
    entries ? table("The block's entries", ["ID", "names", "holds"], entries.map(drawEntry)) : note("Pick a block to see its entries."),
  ];
}

async function play(run) {
  const key = run.key("sensor");
  const add = (from, count) => Array.from({ length: count }, (_, i) => ["XADD", key, `${from + i}-0`, "temp", 18 + (i % 7)]);
  await run.write("Entries are packed into a block. The first one's field names are kept once, for all that have the same.",
    [...add(1, 4), ["XADD", key, "5-0", "door", "ajar"]], { key, inside: true });
  await run.write("Nothing in a block moves. A deleted entry stays, as a tombstone.", [["XDEL", key, "2-0"]], { inside: true });
  await run.write("A block is full at 100 entries by default. Then it goes into a B-tree, under its first ID.", add(6, 325));
  await run.write("With ~, trimming frees whole blocks only, which costs almost nothing.", [["XTRIM", key, "MAXLEN", "~", 200]]);
}

export default {
  title: "Stream",
  about: "A log of packed blocks, which grows only at its end.",
  chapter: "docs/guide/streams.md",
  source: "stream/block.go",
  count: 12,
  inside: "Inside a block",
  draw,
  scenario: { invitation: "Add entries, bury one, and trim the log.", play },
};
