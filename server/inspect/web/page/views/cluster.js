import { facts, h, note, table, when } from "../dom.js";
import { number } from "../text.js";

const slots = 16384;

function parseNode(line) {
  const [id, address, flags, primary, , , epoch, link, ...rest] = line.split(" ");
  const ranges = rest.filter((word) => /^\d/.test(word)).map((word) => word.split("-").map(Number)).map(([first, last = first]) => [first, last]);
  const moving = rest.filter((word) => word.startsWith("[")).map((word) => `${parseInt(word.slice(1))} ${word.includes("->-") ? "leaving" : "arriving"}`);
  return { id, address: address.split("@")[0], flags: flags.split(","), primary, epoch, link, ranges, moving };
}

async function load(link, { pins = [] }) {
  const { cluster_enabled: enabled } = await link.info("cluster");
  const slotOf = async (key) => (enabled === "1" ? Number(await link.text("CLUSTER", "KEYSLOT", key)) : (await link.inspect("KEY", key)).slot);
  const model = { nodes: [], pins: await Promise.all(pins.map(async (key) => ({ key, slot: await slotOf(key) }))) };
  if (enabled !== "1") return model;
  model.state = /cluster_state:(\w+)/.exec(await link.text("CLUSTER", "INFO"))[1];
  model.nodes = (await link.text("CLUSTER", "NODES")).trim().split("\n").map(parseNode);
  // Each primary, in the order of its slots, and then its replicas.
  const place = (node) => (model.nodes.find(({ id }) => id === node.primary) ?? node).ranges[0]?.[0] ?? slots;
  model.nodes.sort((a, b) => place(a) - place(b) || b.ranges.length - a.ranges.length || a.id.localeCompare(b.id));
  return model;
}

const health = ({ flags }) => (flags.includes("fail") ? "failed" : flags.includes("fail?") ? "suspected" : flags.includes("handshake") ? "meeting" : "ok");

function draw({ state, nodes, pins }) {
  const owners = nodes.filter(({ ranges }) => ranges.length > 0);
  const hue = (node) => owners.findIndex(({ id }) => id === node.id || id === node.primary);
  const colour = (node) => ({ "--hue": hue(node) < 0 ? undefined : 215 + 67 * hue(node) });
  const ownerOf = (slot) => owners.find(({ ranges }) => ranges.some(([first, last]) => first <= slot && slot <= last));
  const count = ({ ranges }) => ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0);
  const drawRange = (node, [first, last]) =>
    h(`span.range.${health(node)}`, { ...colour(node), "--at": first / slots, "--share": (last - first + 1) / slots, title: `${first}-${last}` });
  const numbersAt = (slot) => pins.flatMap((pin, i) => (pin.slot === slot ? i + 1 : [])).join();
  const drawNode = (node) => ({
    id: `node ${node.id}`,
    cells: [
      [h("span.swatch", colour(node)), h("code", node.address), node.flags.includes("myself") && h("span.faint", " this one")],
      h(`span.health.${health(node)}`, health(node)), node.flags.includes("slave") ? "replica" : "primary", number(count(node)), node.epoch,
      [node.link, ...node.moving.slice(0, 3)].join(", "),
    ],
  });
  return [
    facts({ cluster: state ?? "off", nodes: nodes.length, "slots served": number(owners.reduce((sum, node) => sum + count(node), 0)) }),
    h(".slotmap", owners.map((node) => node.ranges.map((range) => drawRange(node, range))),
      pins.map(({ slot }, i) => h(`span.pin${when(slot > 0.8 * slots, "late")}`, { "--at": slot / slots, "--row": pins.findIndex((pin) => pin.slot === slot) }, pins.findIndex((pin) => pin.slot === slot) === i && numbersAt(slot)))),
    h("p.axis", h("span", "slot 0"), h("span", number(slots - 1))),
    pins.length > 0 && table("Keys and their slots", ["key", ">slot", "served by"], pins.map(({ key, slot }, i) =>
      ({ id: `pin ${key}`, cells: [[h("b.mark", i + 1), h("code", key)], slot, ownerOf(slot)?.address ?? "nobody"] })), { stacked: true }),
    state
      ? table("The nodes", ["node", "state", "role", ">slots", ">epoch", "link"], nodes.map(drawNode), { stacked: true })
      : note("This server is no cluster node, so nobody owns the slots. It needs cluster-enabled yes; docs/cluster.md shows how to run several."),
  ];
}

async function play(run) {
  const name = run.prefix.replace(/[{}]/g, "");
  const apart = ["ann", "bob", "cat"].map((user) => name + user);
  const together = ["cart", "orders"].map((thing) => `{${apart[0]}}:${thing}`);
  await run.read("A key's slot is its CRC16 modulo 16,384, so similar names land far apart.", [], { pins: apart });
  const pins = [...apart, ...together];
  const { state } = await run.read("If a name has braces, only the hash tag between them counts. These two share the first key's slot.", [], { pins });
  if (state) await run.read("A node answers for its own slots only. For the others it says MOVED, and where.", apart.map((key) => ["EXISTS", key]), { pins, mayFail: true });
}

export default {
  title: "Cluster",
  about: "Keys are shared out by 16,384 slots. Nodes tell each other by gossip who has which, and who is silent.",
  chapter: "docs/guide/cluster.md",
  source: "cluster/route.go",
  load,
  draw,
  scenario: { invitation: "See where some names fall on the slot map. It writes nothing.", play },
};
