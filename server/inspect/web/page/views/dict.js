import { h, note, when } from "../dom.js";
import { bare, number } from "../text.js";

const factsOf = ({ tables, rehashidx }) => ({ entries: number(tables.reduce((sum, table) => sum + table.used, 0)), rehashidx });

export function drawTables({ tables, rehashidx }) {
  const drawBucket = (table, n, { index, chain, more, sought }) =>
    h(`li${when(n === 0 && index < rehashidx, "drained")}${when(n === 0 && index === rehashidx, "cursor")}${when(sought, "sought")}`,
      h("span.index", index),
      h("span.chain",
        chain.map((key) => h(`span.chip.moves${when(key.length > 14, "long")}`, { id: `entry ${key}`, state: `${table.size} ${index}` }, bare(key))),
        more && h("span.faint", `${more} more`),
        n === 0 && index === rehashidx && h("span.pointer", "← rehashidx")));
  return h(".tables", tables.map((table, n) => h("section",
    h("h2", `ht[${n}] `, h("span.faint", `${number(table.used)} in ${number(table.size)} buckets`)),
    h("ol.buckets", table.buckets.map((bucket) => drawBucket(table, n, bucket))),
    table.buckets.length === 0 && note("It has no buckets this far on."))));
}

async function play(run) {
  const key = run.key("pets");
  await run.write("Eight members in eight buckets. Those whose hashes end in the same three bits share a chain.",
    [["SADD", key, ..."ant bee cat dog eel fox gnu hen".split(" ")]], { key });
  let { value } = await run.write("The ninth is one too many. A table twice the size is made and takes the new member, but nothing else moves yet.",
    [["SADD", key, "owl"]]);
  const caption = ({ value }) => (value.rehashidx < 0
    ? "The old table is empty, so it is freed and ht[1] becomes ht[0]. No command had to move more than one chain."
    : `Each command, even a read, moves the next chain across. rehashidx is now ${value.rehashidx}.`);
  while (value.rehashidx >= 0) ({ value } = await run.read(caption, [["SISMEMBER", key, "owl"]]));
}

export default {
  title: "Dict",
  about: "A chained hash table that grows by moving one bucket at a time to a second table.",
  chapter: "docs/guide/dict.md",
  source: "dict/rehash.go",
  count: 16,
  finds: true,
  draw: (dict, { facts }) => [facts(factsOf(dict)), drawTables(dict)],
  scenario: { invitation: "Watch the buckets move during an incremental rehash.", play },
};
