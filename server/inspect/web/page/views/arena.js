import { facts, meter, note, table } from "../dom.js";
import { lifetime } from "../scenario.js";
import { number, size } from "../text.js";

const draw = ({ used, paged, resident, classes }) => [
  facts({ used: size(used), "in pages": size(paged), resident: size(resident) }),
  table("The size classes", [">slot size", ">pages", ">live", ">slots", "full"], classes.map(({ slotSize, pages, live, slots }) => ({
    id: `class ${slotSize}`,
    cells: [slotSize < 10000 ? `${number(slotSize)} B` : size(slotSize), number(pages), number(live), number(slots), meter(live, slots)],
  }))),
  note("A page goes back to the system only when its last slot is free."),
];

async function play(run) {
  const keys = Array.from({ length: 2000 }, (_, i) => run.key(1000 + i, { ownDeadline: true }));
  await run.read("These are the size classes in use now. Every key, value and table has a slot in one of them.");
  await run.write("2,000 keys with values of 200 bytes. The entries fill pages of one class, and the values pages of another.",
    keys.map((key) => ["SET", key, "x".repeat(200), "EX", lifetime]), { bytes: 2 << 20 });
  await run.write("Three in four are deleted. Far less is used, but every page still has some live slots: that is fragmentation.",
    [["DEL", ...keys.filter((_, i) => i % 4)]]);
  await run.write("Only when the rest go are the pages free. In a larger heap, defragmentation would have moved them together.",
    [["DEL", ...keys.filter((_, i) => i % 4 === 0)]]);
}

export default {
  title: "Arena",
  about: "Data lives outside the Go heap, in pages that are cut into slots of one size.",
  chapter: "docs/memory.md",
  source: "arena/class.go",
  load: (link) => link.inspect("ARENA"),
  draw,
  scenario: { invitation: "Fill some pages, and then fragment them.", play },
};
