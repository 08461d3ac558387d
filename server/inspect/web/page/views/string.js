import { h, table } from "../dom.js";
import { number } from "../text.js";

const draw = (string, { facts }) => [
  facts({ bytes: number(string.len), "kept in": string.inline ? "the key's entry" : "an allocation", "bytes in all": number(string.size) }),
  table("The string's bytes", [">offset", "bytes", "text"], string.rows.map(({ offset, hex, text }) => ({
    cells: [offset, h("code.dump", hex.split(" ").map((byte, i) => h("span", { id: `byte ${offset + i}` }, byte))), h("code.spaced", text)],
  }))),
];

async function play(run) {
  const key = run.key("text");
  await run.write("A string that spells an integer is kept as one, in eight bytes.", [["SET", key, 255]], { key });
  await run.write("So INCR has nothing to parse.", [["INCR", key]]);
  await run.write("Up to 44 bytes are embedded in the key's own entry: one allocation, and one cache miss.", [["SET", key, "see through it"]]);
  await run.write("A string that is changed in place becomes raw, and has an allocation of its own with room to grow.", [["APPEND", key, ", byte by byte"]]);
}

export default {
  title: "String",
  about: "An integer, a few bytes beside the key, or an allocation of its own.",
  chapter: "docs/guide/encodings.md",
  source: "value/string.go",
  count: 16,
  draw,
  scenario: { invitation: "Take one key through int, embstr and raw.", play },
};
