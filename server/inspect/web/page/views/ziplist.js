import { h, note, when } from "../dom.js";
import { bare, number } from "../text.js";

// field is some bytes, and under them what they mean.
export const field = (kind, hex, meaning) => hex && h(`span.field.${kind}`, h("code", hex), h("small", meaning));

const drawEntry = (entry) =>
  h(`li.moves${when(entry.found, "sought")}`, { id: `entry ${entry.value}`, state: entry.prevlen + entry.encoding },
    h("span.label", h("b", bare(entry.value)), h("span.faint", `@${entry.offset}`)),
    h("span.fields", field("back", entry.prevlen, `prev ${entry.prevSize}`), field("kind", entry.encoding, entry.kind), field("content", entry.content, "content")));

const drawFixed = (name, ...fields) => h("li", { id: name }, h("span.label", h("span.faint", name)), h("span.fields", fields));

function draw(z, { facts }) {
  const bytes = (from, to) => z.header.split(" ").slice(from, to).join(" ");
  return [
    facts({ entries: z.zllen === 65535 ? "65,535 or more" : number(z.zllen), bytes: number(z.zlbytes) }),
    h("ol.bytes",
      drawFixed("header", field("fixed", bytes(0, 4), `zlbytes ${z.zlbytes}`), field("fixed", bytes(4, 8), `zltail ${z.zltail}`), field("fixed", bytes(8), `zllen ${z.zllen}`)),
      z.entries.map(drawEntry),
      z.ends && drawFixed("end", field("fixed", "FF", "end"))),
    note("One run of bytes. Each entry starts with the size of the one before, which leads back, and an encoding, which leads on."),
  ];
}

async function play(run) {
  const key = run.key("user");
  const longest = Math.min(await run.setting("hash-max-ziplist-value", 64), 1 << 16);
  await run.write("A small hash is its fields and values, one after another, with no pointers.", [["HSET", key, "name", "Ada", "age", 9]], { key });
  await run.write("An integer takes as few bytes as will hold it. 9 fitted inside its encoding; 1815 needs two more.", [["HSET", key, "born", 1815]]);
  await run.write("A longer value moves all the bytes after it, and the next entry's prevlen changes.", [["HSET", key, "name", "Ada-Lovelace"]]);
  await run.write(({ encoding }) => `A value of more than ${longest} bytes is too long for this: the encoding is now ${encoding}, and never goes back.`,
    [["HSET", key, "notes", "x".repeat(longest + 1)]]);
}

export default {
  title: "Ziplist",
  about: "Small hashes and sorted sets, and the nodes of lists, are packed into one allocation.",
  chapter: "docs/guide/ziplist-and-intset.md",
  source: "ziplist/entry.go",
  count: 32,
  finds: true,
  draw,
  scenario: { invitation: "Read a hash byte by byte, until it turns into a hash table.", play },
};
