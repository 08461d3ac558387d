import { facts } from "../dom.js";
import { lifetime } from "../scenario.js";
import { number } from "../text.js";
import { drawTables } from "./dict.js";

async function play(run) {
  const [first, ...others] = [..."abcde"].map((name) => run.key(name, { ownDeadline: true }));
  const set = (key) => ["SET", key, "hello", "EX", lifetime];
  await run.write("The low bits of a key's hash choose its bucket. It goes at the head of the chain.", [set(first)], { find: first });
  await run.write("Four more keys. If they crowd the table it doubles, and here the cron finishes the rehash within a tenth of a second.",
    others.map(set), { find: first });
  await run.write("DEL unlinks the entry. The view Dict shows a rehash step by step, in a set, which the cron leaves alone.", [["DEL", first]], { find: first });
}

export default {
  title: "Keyspace",
  about: "A database is a dict from names to values. In a cluster, each slot has one.",
  chapter: "docs/guide/dict.md",
  source: "keyspace/db.go",
  count: 16,
  finds: true,
  load: (link, { paging }) => link.inspect("DICT", ...paging(16)),
  draw: ({ db, slot, keys, dict }) => [facts({ database: db, keys: number(keys), slot, rehashidx: dict.rehashidx }), drawTables(dict)],
  scenario: { invitation: "See which buckets some new keys land in.", play },
};
