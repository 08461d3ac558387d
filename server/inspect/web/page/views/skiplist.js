import { h, note } from "../dom.js";
import { bare, number } from "../text.js";
import { drawTowers } from "./towers.js";

const count = 14;

// abridge makes one of each level's hops, and keeps only the nodes where the search turns down.
function abridge(list) {
  const hops = [...Map.groupBy(list.search.hops, (hop) => hop.level).values()]
    .map((run) => ({ ...run.at(-1), span: run.reduce((sum, hop) => sum + hop.span, 0), count: run.length }));
  const kept = new Set([-1, list.search.rank, ...hops.map((hop) => hop.sum - 1)]);
  return { ...list, search: { ...list.search, hops }, towers: list.towers.filter(({ rank }) => kept.has(rank)) };
}

function drawSum({ member, rank, hops }) {
  if (rank < 0) return note(`${bare(member)} is not in the dict, so ZRANK does not search.`);
  const term = (kind, text, meaning) => h("span.term", h(`b.${kind}`, text), h("small", meaning));
  return h("p.sum", term("question", `ZRANK ${bare(member)}`, "the spans followed"),
    hops.map(({ span, level, to, count: several }, i) => term("span", `${i ? "+ " : ""}${number(span)}`, several > 1 ? `L${level}, ${several} hops` : `L${level} to ${bare(to)}`)),
    term("rank", `= ${number(rank)}`, "nodes before it"));
}

function draw(whole, { facts, width, look, state }) {
  const long = whole.search?.hops.length > 0 && whole.len > 30;
  const list = long ? abridge(whole) : whole;
  return [
    facts({ length: number(list.len), levels: list.height }),
    list.search && drawSum(list.search),
    drawTowers(state.from === undefined ? list : whole, width, (member) => look({ find: member })),
    note(long ? "A dashed box stands for the nodes that are left out, and a dashed link for several hops on one level."
      : "Under each node are its member, score and rank. Pick one to see the way there."),
  ];
}

async function play(run) {
  const key = run.key("scores");
  const names = "ada bob cat dan eve fay gus hal ivy joe kim lee".split(" ");
  const tooLong = "x".repeat(Math.min(await run.setting("zset-max-ziplist-value", 64), 1 << 16) + 1);
  const build = [["DEL", key], ["ZADD", key, 0, tooLong, ...names.flatMap((name, i) => [10 * (i + 1), name])], ["ZREM", key, tooLong]];
  // Heights are drawn by chance, so draw until the search has something to show.
  for (let tries = 0; tries < 200; tries++) {
    await run.prepare(build);
    const { value } = await run.link.inspect("KEY", key, "FIND", "kim");
    if (!value.search) throw new Error("This scenario needs zset-max-ziplist-value to be below 64 KiB.");
    if (value.height <= 4 && value.search.hops.length <= 5 && new Set(value.search.hops.map((hop) => hop.level)).size >= 3) break;
  }
  await run.read("Twelve members, in order of score. One node in four reaches the next level. The number on a link is its span: how many nodes it advances by.",
    [["ZRANGE", key, 0, 2, "WITHSCORES"]], { key });
  await run.read(({ value }) => `ZRANK goes right until it would overshoot, then down. It adds up the spans as it goes, and so counts ${value.search.rank} nodes in ${value.search.hops.length} hops.`,
    [["ZRANK", key, "kim"]], { find: "kim" });
  await run.write("A new node cuts in two the links that it is tall enough to reach. Those that pass over it grow by one.", [["ZADD", key, 45, "max"]]);
  await run.read("So the same search now comes to one more, though kim has not been touched.", [["ZRANK", key, "kim"]], { find: "kim" });
}

export default {
  title: "Skip list",
  about: "A large sorted set keeps its order in linked lists, each about a quarter as long as the one below.",
  chapter: "docs/guide/skip-list.md",
  source: "skiplist/search.go",
  count,
  extras: (list) => (list.len > count ? list.search?.member : undefined),
  finds: true,
  inside: "Its dict",
  draw,
  scenario: { invitation: "See how ZRANK finds a rank without counting the nodes.", play },
};
