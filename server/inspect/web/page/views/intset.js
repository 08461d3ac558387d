import { h, note, when } from "../dom.js";
import { number } from "../text.js";
import { field } from "./ziplist.js";

const draw = (set, { facts }) => [
  facts({ width: `${set.width} bytes`, length: number(set.len), bytes: number(set.size) }),
  h("ol.bytes", set.members.map(({ index, hex, value, found }) =>
    h(`li.moves${when(found, "sought")}`, { id: `member ${value}`, state: hex },
      h("span.label", h("b", value)),
      h("span.fields", field("content", hex, `[${index}]`))))),
  note("The members are little-endian, after eight bytes that hold the width and the length."),
];

async function play(run) {
  const key = run.key("numbers");
  await run.write("Small integers take two bytes each. They are kept sorted, so a search is binary.", [["SADD", key, 300, 5, -2, 42, 1000]], { key });
  await run.write("A new member makes room for itself in its place.", [["SADD", key, 7]]);
  await run.write("70000 does not fit in two bytes, so every member is upgraded to four.", [["SADD", key, 70000]]);
  await run.write("There is no downgrade when it goes.", [["SREM", key, 70000]]);
  await run.write("A member that is no integer turns the set into a hash table.", [["SADD", key, "many"]]);
}

export default {
  title: "Intset",
  about: "A small set of integers is a sorted array, as wide as its widest member.",
  chapter: "docs/guide/ziplist-and-intset.md",
  source: "intset/intset.go",
  count: 64,
  finds: true,
  draw,
  scenario: { invitation: "See one large member widen all the others.", play },
};
