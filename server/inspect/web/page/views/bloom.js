import { meter, table } from "../dom.js";
import { number, size } from "../text.js";

const draw = ({ layers }, { facts }) => [
  facts({}),
  table("The filter's layers", [">layer", ">items", ">capacity", ">hashes", ">size", "full"], layers.map((layer) => ({
    id: `layer ${layer.number}`,
    cells: [layer.number, number(layer.items), number(layer.capacity), layer.hashes, size(layer.size), meter(layer.items, layer.capacity)],
  })), { stacked: true }),
];

async function play(run) {
  const key = run.key("seen");
  const add = (from, count) => ["BF.MADD", key, ...Array.from({ length: count }, (_, i) => from + i)];
  await run.write("A filter is made for so many items, at a rate of false positives.", [["BF.RESERVE", key, 0.01, 10], add(0, 6)], { key });
  await run.write("When it is full a larger layer is added, with more hashes, so that the rate of the whole still holds.", [add(6, 34)]);
}

export default {
  title: "Bloom",
  about: "A scalable Bloom filter is layers of bits, each larger and stricter than the last.",
  chapter: "docs/guide/bloom.md",
  source: "bloom/bloom.go",
  count: 16,
  draw,
  scenario: { invitation: "Fill a filter past its capacity.", play },
};
