import { facts, h, meter, note, table } from "../dom.js";
import { bare, number } from "../text.js";

function draw({ seconds, rate, keys }) {
  const busiest = Math.max(...keys.flatMap((key) => key.bySecond));
  const drawKey = (key) => ({
    id: `key ${key.db} ${key.name}`,
    state: "",
    cells: [
      [h("code", bare(key.name)), key.db > 0 && h("span.faint", ` in ${key.db}`)],
      number(key.rate),
      h("span.faint", key.error ? `±${number(key.error)}` : "exact"),
      h("span.spark", key.bySecond.map((uses) => h("span", { "--share": uses / busiest }))),
      meter(key.rate, rate),
    ],
  });
  return [
    facts({ "uses a second": number(rate), over: `${Math.round(seconds)} s` }),
    keys.length > 0 && table("The hottest keys", ["key", ">a second", ">error", "by second", "share"], keys.map(drawKey)),
    note(keys.length > 0 || !rate ? "Up to 1,024 uses a second are all counted. Above that they are sampled." : "No key stands out."),
  ];
}

async function play(run) {
  const reads = (counts) => Object.entries(counts).flatMap(([name, count]) => Array(count).fill(["EXISTS", run.key(name)]));
  await run.read("Three products are asked for about as often as each other.", reads({ socks: 30, hats: 25, phone: 20 }));
  await run.read("A flash sale starts. A key that is missing counts too, since a database would get those requests.", reads({ phone: 600, socks: 30, hats: 25 }));
  await run.read("With more traffic only some commands are sampled, and the rate has an error.", reads({ phone: 5000, socks: 300, hats: 250 }));
}

export default {
  title: "Hot keys",
  about: "The keys that were used most in the last ten seconds, under any eviction policy.",
  chapter: "docs/guide/stampedes.md",
  source: "server/inspect/hotkeys/hotkeys.go",
  load: (link) => link.inspect("HOTKEYS"),
  draw,
  scenario: { invitation: "Make one key hot, with reads alone.", play },
};
