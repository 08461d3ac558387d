import { h, note, svg, when, wide } from "../dom.js";
import { bare, number, split } from "../text.js";

const cell = { width: 26, height: 24 };
const margin = 34;

// columnsOf gives each tower a column, and one to each run of nodes that is left out.
function columnsOf({ towers, len }) {
  const columns = [];
  let rank = -2;
  for (const tower of [...towers, { rank: len, nil: true }]) {
    if (tower.rank > rank + 1) columns.push({ rank: tower.rank - 1, skipped: tower.rank - rank - 1 });
    columns.push(tower);
    rank = tower.rank;
  }
  return columns;
}

function draw(list, { facts, width, look }) {
  const { search, height } = list;
  const columns = columnsOf(list);
  const step = Math.min(Math.max((width - margin) / columns.length, list.len > 999 ? 76 : 46), 120);
  const rowHeight = height > 4 ? 34 : 48;
  const x = (rank) => margin + step * (columns.findIndex((column) => column.rank >= rank) + 0.5);
  const y = (level) => 26 + rowHeight * (height - 1 - level);
  const label = (text, row, kind) => {
    const room = Math.floor(step / 7);
    return svg(`text.${kind}`, { y: y(0) + 32 + 16 * row }, text.length > room ? `…${text.slice(1 - room)}` : text);
  };

  // The search comes down the head, and down each node at which it can go no further on a level.
  const found = search?.rank >= 0;
  const hops = search?.hops ?? [];
  const stops = found ? [{ sum: 0, level: height - 1 }, ...hops] : [];
  const visits = stops.map((stop, i) => ({ rank: stop.sum - 1, top: stop.level, bottom: hops[i]?.level ?? 0, sum: stop.sum }));

  function drawLink(tower, level) {
    const span = tower.spans[level];
    const ends = level >= tower.spans.length - tower.ends;
    const taken = !ends && hops.some((hop) => hop.level === level && hop.sum - hop.span === tower.rank + 1);
    const [from, to] = [x(tower.rank) + cell.width / 2, x(ends ? list.len : tower.rank + span) - cell.width / 2];
    return svg(`g.link${when(ends, "ends")}${when(taken, "taken")}`, { id: `link ${tower.member} ${level}`, state: span },
      svg("path", { d: `M${from} ${y(level)}H${to - 1}m-5 -3.5l5 3.5l-5 3.5` }),
      svg("text", { x: (from + to) / 2 - 1, y: y(level) - 7 }, (taken ? "+" : "") + span));
  }

  function drawTower(tower) {
    const visit = visits.find(({ rank }) => rank === tower.rank);
    const [member] = (tower.rank >= 0 && tower.member.endsWith('"') && split(tower.member)) || [];
    const attributes = {
      id: `node ${tower.member}`, state: tower.score, transform: `translate(${x(tower.rank)})`, onpick: member && (() => look({ find: member })),
      "aria-label": tower.rank < 0 ? "head" : `${tower.member}, rank ${tower.rank}, spans ${tower.spans.join(" ")}`,
    };
    return svg(`g.tower${when(found && tower.rank === search.rank, "sought")}`, attributes,
      svg("title", `${tower.member} ${tower.score}`),
      svg("path.spine", { d: `M0 ${y(tower.spans.length - 1)}V${y(0)}` }),
      visit && svg("path.drop", { d: `M0 ${y(visit.top)}V${y(visit.bottom)}` }),
      tower.spans.map((_, level) => {
        const visited = visit && level <= visit.top && level >= visit.bottom;
        return [
          svg(`rect${when(visited, "visited")}`, { x: -cell.width / 2, y: y(level) - cell.height / 2, rx: 5, ...cell }),
          visited && visit.sum < 1000 && svg("text.sum", { y: y(level) + 4 }, visit.sum),
        ];
      }),
      label(bare(tower.member), 0, "member"), label(tower.score, 1, "faint"), tower.rank >= 0 && label(`#${tower.rank}`, 2, "faint"));
  }

  const drawOther = ({ rank, nil, skipped }) => svg("g.other", { transform: `translate(${x(rank)})` },
    svg("rect", { x: -cell.width / 2, y: y(height - 1) - cell.height / 2, rx: 5, width: cell.width, height: y(0) - y(height - 1) + cell.height }),
    nil ? label("nil", 0, "faint") : [label(String(skipped), 0, "faint"), label("more", 1, "faint")]);

  const levels = Array.from({ length: height }, (_, level) => level);
  return [
    facts({ length: number(list.len), levels: height }),
    search && drawSum(search),
    wide("The skip list", svg("svg.skiplist", { width: margin + step * columns.length, height: y(0) + 74 },
      levels.map((level) => svg("text.faint", { x: 12, y: y(level) + 4 }, `L${level}`)),
      columns.filter((column) => !column.spans).map(drawOther),
      list.towers.map((tower) => tower.spans.map((_, level) => drawLink(tower, level))),
      list.towers.map(drawTower))),
    note("Under each node are its member, score and rank. Pick one to see the way there."),
  ];
}

function drawSum({ member, rank, hops }) {
  if (rank < 0) return note(`${bare(member)} is not in the dict, so ZRANK does not search.`);
  const terms = hops.map((hop, i) => h("span.term", h("b", `${i ? "+ " : ""}${number(hop.span)}`), h("small", `L${hop.level} to ${bare(hop.to)}`)));
  return h("p.sum", h("span.term", h("b.question", `ZRANK ${bare(member)}`), h("small", "spans followed")), terms,
    h("span.term", h("b.rank", `= ${number(rank)}`), h("small", "nodes before it")));
}

async function play(run) {
  const key = run.key("scores");
  const names = "ada bob cat dan eve fay gus hal ivy joe kim lee".split(" ");
  const tooLong = "x".repeat(Math.min(await run.setting("zset-max-ziplist-value", 64), 1 << 16) + 1);
  const build = [["DEL", key], ["ZADD", key, 0, tooLong, ...names.flatMap((name, i) => [10 * (i + 1), name])], ["ZREM", key, tooLong]];
  // Heights are drawn by chance, so draw until the search has something to show.
  for (let tries = 0; tries < 100; tries++) {
    await run.prepare(build);
    const { value } = await run.link.inspect("KEY", key, "FIND", "kim");
    if (!value.search) throw new Error("This scenario needs zset-max-ziplist-value to be below 64 KiB.");
    if (value.height <= 4 && new Set(value.search.hops.map((hop) => hop.level)).size >= 3) break;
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
  count: 14,
  finds: true,
  inside: "Its dict",
  draw,
  scenario: { invitation: "See how ZRANK finds a rank without counting the nodes.", play },
};
