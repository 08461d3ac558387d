// The picture of a skip list: a column for each node, and a row for each level.

import { svg, when } from "../dom.js";
import { bare, number, split } from "../text.js";

const steepRoom = 14; // characters
const gap = 0.5; // of a column, for nodes that are left out
const brief = new Intl.NumberFormat("en-US", { notation: "compact" });

// columnsOf gives each tower a column, and a narrower one to each run of nodes that is left out.
function columnsOf({ towers, len }) {
  const columns = [];
  let [rank, total] = [-2, 0];
  const add = (column, weight) => columns.push({ ...column, weight, middle: (total += weight) - weight / 2 });
  for (const tower of [...towers, { rank: len, nil: true }]) {
    if (tower.rank > rank + 1) add({ rank: tower.rank - 1, skipped: tower.rank - rank - 1 }, gap);
    add(tower, 1);
    rank = tower.rank;
  }
  return { columns, total };
}

// cellsOf is about how many characters' room a text takes.
const cellsOf = (text) => text.length + (text.match(/[\u2e80-\uffff]/g)?.length ?? 0);

// The end of a member says more than its start.
function shorten(text, room) {
  const letters = [...text];
  if (cellsOf(text) <= room) return text;
  while (letters.length > 1 && cellsOf(letters.join("")) >= room) letters.shift();
  return `…${letters.join("")}`;
}

const labelsOf = ({ member, score, rank }) => (rank < 0 ? [member] : [bare(member), score, `#${rank}`]);

// measure fits the columns into a width. If they are tight the letters are smaller, and labels that
// would still lose too much are steep: they run down the page.
function measure(list, width) {
  const { columns, total } = columnsOf(list);
  const tight = width < 40 * total;
  const [margin, letter] = tight ? [20, 5.5] : [32, 7];
  const step = Math.min(Math.max((width - margin) / total, 12), 120);
  const low = list.height > 4 || tight;
  const rowHeight = low ? 34 : 48;
  const y = (level) => 26 + rowHeight * (list.height - 1 - level);
  const longest = [0, 1, 2].map((row) => Math.max(...list.towers.slice(1).map((tower) => Math.min(cellsOf(labelsOf(tower)[row]), steepRoom)), 3));
  const room = Math.floor(step / letter);
  const steep = room < Math.min(Math.max(...longest), 10);
  const rows = [y(0) + (steep ? 18 : tight ? 24 : 32)];
  for (const length of longest) rows.push(rows.at(-1) + (steep ? letter * (length + 2) : tight ? 13 : 16));
  return {
    columns, tight, steep, step, letter, rows, y,
    room: steep ? steepRoom : room,
    width: margin + step * total,
    cell: { width: tight ? Math.min(0.62 * step, 20) : 26, height: low ? 18 : 24, rx: tight ? 3 : 5 },
    x: (rank) => margin + step * columns.find((column) => column.rank >= rank).middle,
  };
}

function drawLink({ x, y, cell, tight, letter }, list, tower, level) {
  const ends = level >= tower.spans.length - tower.ends;
  const hop = list.search?.hops.find((hop) => hop.level === level && hop.sum - hop.span === tower.rank + 1);
  const span = hop?.span ?? tower.spans[level];
  const target = ends ? list.len : tower.rank + span;
  const [from, to] = [x(tower.rank) + cell.width / 2, x(target) - cell.width / 2];
  const state = `${tower.spans[level]} ${list.towers.find(({ rank }) => rank === tower.rank + tower.spans[level])?.member}`;
  const head = tight ? "m-3 -2l3 2l-3 2" : "m-5 -3.5l5 3.5l-5 3.5";
  const spare = to - from - letter * (String(span).length + (hop ? 1 : 0));
  const lift = tight || spare < 0 ? cell.height / 2 + 3 : 7; // clear of the cells, if it is longer than its link
  return svg(`g.link${when(ends, "ends")}${when(hop, "taken")}${when(hop?.count > 1, "several")}`, { id: `link ${tower.member} ${level}`, state },
    svg("path", { d: `M${from} ${y(level)}H${Math.max(to - 1, from + 3)}${head}` }),
    (hop || spare > -cell.width) && svg("text", { x: (from + to) / 2, y: y(level) - lift }, (hop ? "+" : "") + span));
}

function label({ rows, room, steep }, text, row, kind) {
  const place = steep ? { transform: `translate(-3 ${rows[row]}) rotate(90)` } : { y: rows[row] };
  return svg(`text.${kind}${when(steep, "steep")}`, place, shorten(text, room));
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
      visited && grid.letter * String(visit.sum).length < cell.width && svg("text.sum", { y: y(level) + 4 }, visit.sum),
    ];
  };
  return svg(`g.tower${when(tower.rank >= 0 && tower.rank === list.search?.rank, "sought")}`, attributes,
    svg("title", `${tower.member} ${tower.score}`),
    svg("path.spine", { d: `M0 ${y(tower.spans.length - 1)}V${y(0)}`, "stroke-width": cell.width / 2 }),
    visit && svg("path.drop", { d: `M0 ${y(visit.top)}V${y(visit.bottom)}` }),
    tower.spans.map(drawCell),
    (tower.rank < 0 && grid.room < 4 ? ["hd"] : labelsOf(tower)).map((text, row) => label(grid, text, row, row ? "faint" : "member")));
}

function drawOther(grid, list, { rank, nil, skipped }) {
  const { x, y, cell } = grid;
  const [top, width] = [y(list.height - 1), nil ? cell.width : Math.min(cell.width, gap * grid.step)];
  return svg("g.other", { transform: `translate(${x(rank)})` },
    svg("title", nil ? "the end" : `${number(skipped)} nodes`),
    svg("rect", { ...cell, width, x: -width / 2, y: top - cell.height / 2, height: y(0) - top + cell.height }),
    nil ? label(grid, "nil", 0, "faint") : label(grid, brief.format(skipped), 0, "faint.skipped"));
}

export function drawTowers(list, width, pick) {
  const grid = measure(list, width);
  const attributes = { width: grid.width, viewBox: `0 0 ${grid.width} ${grid.rows[3] - 7}`, role: "group", "aria-label": "The skip list" };
  return svg(`svg.skiplist${when(grid.tight, "tight")}`, attributes,
    list.towers[0].spans.map((_, level) => svg("text.faint", { x: grid.tight ? 9 : 12, y: grid.y(level) + 4 }, `L${level}`)),
    grid.columns.filter((column) => !column.spans).map((column) => drawOther(grid, list, column)),
    list.towers.map((tower) => drawTower(grid, list, tower, pick)),
    list.towers.map((tower) => tower.spans.map((_, level) => drawLink(grid, list, tower, level))));
}
