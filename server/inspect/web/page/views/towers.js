// The picture of a skip list: a column for each node, and a row for each level.

import { svg, when } from "../dom.js";
import { bare, number, split } from "../text.js";

const brief = new Intl.NumberFormat("en-US", { notation: "compact" });

// columnsOf gives each tower a column, and a narrower one to each run of nodes that is left out.
function columnsOf({ towers, len }) {
  const columns = [];
  let [rank, total] = [-2, 0];
  const add = (column, weight) => columns.push({ ...column, weight, middle: (total += weight) - weight / 2 });
  for (const tower of [...towers, { rank: len, nil: true }]) {
    if (tower.rank > rank + 1) add({ rank: tower.rank - 1, skipped: tower.rank - rank - 1 }, 0.6);
    add(tower, 1);
    rank = tower.rank;
  }
  return { columns, total };
}

// measure fits the columns into a width. A short list is squeezed to fit a phone; a long one scrolls.
function measure(list, width) {
  const { columns, total } = columnsOf(list);
  const tight = width < 46 * total && width > 20 * total && list.len < 100;
  const margin = tight ? 16 : 32;
  const step = Math.min(Math.max((width - margin) / total, tight ? 0 : list.len > 999 ? 56 : 46), 120);
  const rowHeight = list.height > 4 || tight ? 34 : 48;
  return {
    columns, tight, step,
    width: margin + step * total,
    cell: { width: tight ? Math.max(step / 2, 13) : 26, height: tight ? 18 : 24, rx: tight ? 3 : 5 },
    x: (rank) => margin + step * columns.find((column) => column.rank >= rank).middle,
    y: (level) => 26 + rowHeight * (list.height - 1 - level),
  };
}

function drawLink({ x, y, cell, tight }, list, tower, level) {
  const ends = level >= tower.spans.length - tower.ends;
  const hop = list.search?.hops.find((hop) => hop.level === level && hop.sum - hop.span === tower.rank + 1);
  const span = hop?.span ?? tower.spans[level];
  const target = ends ? list.len : tower.rank + span;
  const [from, to] = [x(tower.rank) + cell.width / 2, x(target) - cell.width / 2];
  const state = `${tower.spans[level]} ${list.towers.find(({ rank }) => rank === tower.rank + tower.spans[level])?.member}`;
  const head = tight ? "m-3 -2l3 2l-3 2" : "m-5 -3.5l5 3.5l-5 3.5";
  return svg(`g.link${when(ends, "ends")}${when(hop, "taken")}${when(hop?.count > 1, "several")}`, { id: `link ${tower.member} ${level}`, state },
    svg("path", { d: `M${from} ${y(level)}H${to - 1}${head}` }),
    svg("text", { x: (from + to) / 2, y: y(level) - (tight ? 11 : 7) }, (hop ? "+" : "") + span));
}

function label({ y, step, tight }, text, row, kind) {
  const room = Math.floor(step / (tight ? 5.5 : 7));
  return svg(`text.${kind}`, { y: y(0) + (tight ? 24 : 32) + (tight ? 13 : 16) * row }, text.length > room ? `…${text.slice(1 - room)}` : text);
}

// A visit is the levels of a tower that the search comes down, and its sum so far.
function visitOf({ search, height }, tower) {
  const stops = search?.rank >= 0 ? [{ sum: 0, level: height - 1 }, ...search.hops] : [];
  const i = stops.findIndex(({ sum }) => sum === tower.rank + 1);
  return i < 0 ? null : { top: stops[i].level, bottom: stops[i + 1]?.level ?? 0, sum: stops[i].sum };
}

function drawTower(grid, list, tower, pick) {
  const { x, y, cell } = grid;
  const visit = visitOf(list, tower);
  const [member] = (tower.member.endsWith('"') && split(tower.member)) || []; // unless it is the head, or shortened
  const attributes = {
    id: `node ${tower.member}`, state: tower.score, transform: `translate(${x(tower.rank)})`, onpick: member && (() => pick(member)),
    "aria-label": `${tower.member}, rank ${tower.rank}, spans ${tower.spans.join(" ")}`,
  };
  const drawCell = (_, level) => {
    const visited = visit && level <= visit.top && level >= visit.bottom;
    return [
      svg(`rect${when(visited, "visited")}`, { x: -cell.width / 2, y: y(level) - cell.height / 2, ...cell }),
      visited && list.len < 1000 && svg("text.sum", { y: y(level) + 4 }, visit.sum),
    ];
  };
  return svg(`g.tower${when(tower.rank >= 0 && tower.rank === list.search?.rank, "sought")}`, attributes,
    svg("title", `${tower.member} ${tower.score}`),
    svg("path.spine", { d: `M0 ${y(tower.spans.length - 1)}V${y(0)}`, "stroke-width": cell.width / 2 }),
    visit && svg("path.drop", { d: `M0 ${y(visit.top)}V${y(visit.bottom)}` }),
    tower.spans.map(drawCell),
    label(grid, tower.rank < 0 && grid.tight ? "hd" : bare(tower.member), 0, "member"),
    label(grid, tower.score, 1, "faint"), tower.rank >= 0 && label(grid, `#${tower.rank}`, 2, "faint"));
}

function drawOther(grid, list, { rank, nil, skipped }) {
  const { x, y, cell } = grid;
  const top = y(list.height - 1);
  return svg("g.other", { transform: `translate(${x(rank)})` },
    svg("title", nil ? "the end" : `${number(skipped)} nodes`),
    svg("rect", { ...cell, x: -cell.width / 2, y: top - cell.height / 2, height: y(0) - top + cell.height }),
    nil ? label(grid, "nil", 0, "faint") : label(grid, brief.format(skipped), 0, "faint.skipped"));
}

export function drawTowers(list, width, pick) {
  const grid = measure(list, width);
  return svg(`svg.skiplist${when(grid.tight, "tight")}`, { width: grid.width, height: grid.y(0) + (grid.tight ? 56 : 72) },
    list.towers[0].spans.map((_, level) => svg("text.faint", { x: grid.tight ? 7 : 12, y: grid.y(level) + 4 }, `L${level}`)),
    grid.columns.filter((column) => !column.spans).map((column) => drawOther(grid, list, column)),
    list.towers.map((tower) => tower.spans.map((_, level) => drawLink(grid, list, tower, level))),
    list.towers.map((tower) => drawTower(grid, list, tower, pick)));
}
