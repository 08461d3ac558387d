import { facts, h, meter, note, table } from "../dom.js";
import { encode } from "../resp.js";
import { lifetime } from "../scenario.js";
import { number, size } from "../text.js";

// listed parses fields of INFO such as slave0:ip=127.0.0.1,port=6380.
const listed = (info, name) => Object.keys(info).filter((field) => new RegExp(`^${name}\\d+$`).test(field))
  .map((field) => Object.fromEntries(info[field].split(",").map((pair) => pair.split("="))));

async function load(link) {
  const info = await link.info("replication", "server", "sentinel");
  return {
    role: { master: "primary", slave: "replica" }[info.role] ?? "sentinel", port: info.tcp_port, id: info.master_replid, offset: Number(info.master_repl_offset),
    backlog: Number(info.repl_backlog_histlen), backlogSize: Number(info.repl_backlog_size), watched: listed(info, "master"),
    primary: info.master_host && { address: `${info.master_host}:${info.master_port}`, link: info.master_link_status },
    replicas: listed(info, "slave").map(({ ip, port, state, offset }) => ({ address: `${ip}:${port}`, state, offset: Number(offset) })),
  };
}

const portAfter = (port) => (port + 1 === Number(location.port) ? port + 2 : port + 1);
const howToAdd = (port) => `redglass --port ${portAfter(Number(port))} --dir "$(mktemp -d)" --replicaof 127.0.0.1 ${port}`;

function draw({ role, port, id, offset, backlog, backlogSize, primary, replicas, watched }) {
  if (role === "sentinel") {
    const row = (w) => ({ id: `watched ${w.name}`, cells: [w.name, w.address, w.status, w.slaves, w.sentinels] });
    return [facts({ role }), table("The primaries that it watches", ["primary", "address", "status", ">replicas", ">sentinels"], watched.map(row), { stacked: true })];
  }
  const oldest = offset - backlog;
  const track = (name, detail, at) => h("li", { id: `server ${name}`, state: at },
    h("span.label", h("b", name), h("span.faint", detail), h("span.figure", number(at))), backlog > 0 && meter(Math.max(at - oldest, 0), backlog));
  return [
    facts({ role, "replication ID": id.slice(0, 8), offset: number(offset), backlog: `${size(backlog)} of ${size(backlogSize)}`, primary: primary?.address, link: primary?.link }),
    h("ol.tracks", track("this server", role, offset),
      replicas.map((r) => track(r.address, `${r.state}, ${r.offset >= offset ? "caught up" : `${size(offset - r.offset)} behind`}`, r.offset))),
    replicas.length > 0 || primary
      ? note(`The bars span the backlog, from offset ${number(oldest)}. A replica that comes back within it needs no full sync.`)
      : [note("There is no replica. To add one:"), h("pre.shell", howToAdd(port))],
  ];
}

async function play(run) {
  const before = await load(run.link);
  if (before.role !== "primary") throw new Error("This scenario writes, so play it on the primary's page. The offset here follows by itself.");
  const key = run.key("news", { ownDeadline: true });
  const deadline = Math.floor((await run.link.info("server")).server_time_usec / 1000) + 1000 * lifetime;
  const set = (value) => ["SET", key, value, "PXAT", deadline];
  const first = await run.write(({ offset }) => (offset > before.offset
    ? "Each write joins a stream of commands, which the replicas replay. The offset counts its bytes."
    : "Writes would join a stream of commands, but nothing reads it, so the offset stands still. The command below starts a replica."), [set("hello")]);
  if (first.offset === before.offset) return;
  await run.write(`This SET takes ${encode(set("hello again")).length} bytes in RESP, and the offset grows by as many.`, [set("hello again")]);
  const alone = before.replicas.length === 0;
  await run.read(`A read changes nothing, so it is not in the stream.${alone ? " To see a second offset follow this one, start a replica as below." : ""}`, [["GET", key]]);
  if (alone) return;
  await run.write("The primary does not wait. A replica reports its offset once a second, so for a moment it is shown as behind.",
    [set("x".repeat(2000))]);
  await run.read("WAIT asks the replicas to report now, and returns when they have all of this client's writes.", [["WAIT", before.replicas.length, 1000]]);
}

export default {
  title: "Replication",
  about: "A replica replays its primary's stream of writes. An offset says how far each has come.",
  chapter: "docs/guide/replication.md",
  source: "cluster/replication/backlog.go",
  load,
  pace: () => 500,
  draw,
  scenario: { invitation: "Write a key, and follow the offsets. It shows most with a replica.", play },
};
