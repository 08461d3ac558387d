import { facts, h, meter, note, table, when } from "../dom.js";
import { number, size } from "../text.js";

const squares = 240;

async function load(link) {
  const info = await link.info("persistence", "memory", "stats");
  if (!info.rdb_saves) throw new Error("A sentinel holds no data, and never forks.");
  const job = info.rdb_bgsave_in_progress === "1" ? "saving" : info.aof_rewrite_in_progress === "1" ? "rewriting the AOF" : null;
  const figures = {
    done: info.current_save_keys_processed, keys: info.current_save_keys_total, copied: info.current_cow_size, forks: info.total_forks,
    forkTime: info.latest_fork_usec, saves: info.rdb_saves, saveCopied: info.rdb_last_cow_size, rewrites: info.aof_rewrites, rewriteCopied: info.aof_last_cow_size,
    memory: Math.ceil(info.used_memory_rss / 2 ** 20) * 2 ** 20,
  };
  return { job, logs: info.aof_enabled === "1", ...Object.fromEntries(Object.entries(figures).map(([name, text]) => [name, Number(text)])) };
}

function draw(c) {
  const copied = c.job ? c.copied : Math.max(c.saveCopied, c.rewriteCopied);
  const filled = Math.ceil((squares * copied) / Math.max(c.memory, copied, 1));
  const row = (name, runs, bytes) => ({ id: name, cells: [name, number(runs), size(bytes)] });
  return [
    facts({ child: c.job ?? "none", forks: number(c.forks), "last fork took": `${number(c.forkTime)} µs` }),
    c.job && [h("h2", "Keys written ", h("span.faint.progress", `${number(c.done)} of ${number(c.keys)}`)), meter(c.done, c.keys)],
    h("h2", c.job ? "Copied so far " : "Copied for the last child ", h("span.faint", `${size(copied)} of ${size(c.memory)}`)),
    h(".pages", { role: "img", "aria-label": `${size(copied)} copied` }, Array.from({ length: squares }, (_, i) => h(`span${when(i < filled, "copied")}`))),
    note("Blue squares are shared; a write by either process has the page copied. The system tells how many, not which."),
    table("Children so far", ["job", ">runs", ">copied last time"], [row("snapshot", c.saves, c.saveCopied), row("AOF rewrite", c.rewrites, c.rewriteCopied)]),
  ];
}

// It forks only as the server would by itself. BGSAVE would replace a snapshot that somebody may want.
async function play(run) {
  const { logs, job, memory } = await load(run.link);
  if (!logs || (await run.setting("auto-aof-rewrite-percentage", 100)) === 0) {
    throw new Error("This scenario needs an AOF that the server rewrites by itself. Or type BGSAVE, which replaces your snapshot.");
  }
  if (job) throw new Error("A child is at work already: here it is.");
  if (memory > 2 ** 30) throw new Error("This server holds too much to fork at one click. Type BGSAVE or BGREWRITEAOF if you mean to.");
  const [count, length] = [200, 60000];
  const keys = Array.from({ length: count }, (_, i) => run.key(i));
  const scribble = (key) => ["BITOP", "NOT", key, key];
  await run.write("Twelve megabytes of strings, for a child to write out.", keys.map((key) => ["SETRANGE", key, length, "x"]), { bytes: 16 << 20 });
  await run.write("The server forks, and then overwrites half of the strings. The child still sees the old bytes, so those pages are copied.",
    [["BGREWRITEAOF"], ...keys.slice(count / 2).map(scribble)]);
  await run.read("So little data takes a child a moment. To watch a slow one, type CONFIG SET rdb-key-save-delay 20000 and play this again.");
}

export default {
  title: "Fork",
  about: "A child process writes the data as it was at the fork, and shares every page that nobody changes.",
  chapter: "docs/guide/rdb.md",
  source: "persist/fork/fork.go",
  load,
  pace: (model) => (model?.job ? 150 : 1000),
  draw,
  scenario: { invitation: "Have a child rewrite the AOF while the parent writes, and see pages copied.", play },
};
