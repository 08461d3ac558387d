import { facts, h, meter, note } from "../dom.js";
import { lifetime } from "../scenario.js";
import { bare, number } from "../text.js";

function draw(pool) {
  const { candidates, sample = [], victim } = pool;
  const highest = Math.max(...[...candidates, ...sample].map(({ figure }) => figure));
  const drawKey = (candidate, id) => h("li.moves", { id, state: candidate.note ?? "" },
    h("code", bare(candidate.name)), candidate.note ? h("span.faint", candidate.note) : meter(candidate.figure, highest), h("span.figure", number(candidate.figure)));
  const places = Array.from({ length: pool.size }, (_, i) => (candidates[i] ? drawKey(candidates[i], `key ${candidates[i].db} ${candidates[i].name}`) : h("li.vacant")));
  return [
    facts({ policy: pool.policy, evicted: number(pool.evicted), "ranked by": pool.by, "rehearsal, round": pool.round }),
    h(".tables",
      h("section", h("h2", "The pool ", h("span.faint", "next to go first")), h("ol.ranking.pool", places)),
      victim && h("section",
        h("h2", "This round's sample"), h("ol.ranking", sample.map((candidate) => drawKey(candidate))),
        h("h2", "Would be evicted"), h("ol.ranking.victim", drawKey(victim)))),
    candidates.length > 1 && [...candidates, ...sample].every(({ figure }) => figure === highest)
      && note(`These keys tie, at ${number(highest)} (${pool.by}), so the policy has nothing to choose them by.`),
    pool.rehearsal
      ? note(victim ? "A rehearsal runs the real ranking and the real pool's code on a copy. Nothing is evicted." : "This database has no keys that the policy lets go.")
      : candidates.length === 0 && note("The real pool fills only while keys are evicted, which needs maxmemory and a maxmemory-policy."),
  ];
}

async function play(run) {
  // With no room to write, the keys that are there already will do.
  if (await run.whyNoWrites()) {
    await run.read("The scenario cannot safely write here, so it rehearses on the keys that there are, and leaves them as they are. First, the real pool.");
  } else {
    const model = run.key("model");
    const [, { bytes: dump }] = await run.prepare([["SET", model, "x"], ["DUMP", model], ["DEL", model]]);
    const counts = (await run.link.inspect("POOL")).by === "counter";
    const restore = (_, i) => {
      const age = 1 + ((i * 37) % 59);
      return ["RESTORE", run.key(i, { ownDeadline: true }), (lifetime + age) * 1000, dump, ...(counts ? ["FREQ", age] : ["IDLETIME", 10 * age])];
    };
    await run.write(`RESTORE makes 40 keys, each with ${counts ? "a counter" : "an idle time"} of its own. A real eviction would take your keys too, so what follows is a rehearsal.`,
      Array.from({ length: 40 }, restore));
  }
  const captions = [
    "To evict, the server samples a few keys and takes the best of them. The runners-up wait in the pool.",
    "The next sample competes with those that wait.",
    "The pool is kept in order, and its first key goes each round.",
    "It has 16 places, of which one has just been freed. When all are taken, a key gets in only by pushing the last one out.",
    "So the pool collects the best candidates of many samples, and comes close to exact LRU without a list of all keys.",
  ];
  for (const [i, caption] of captions.entries()) await run.read(caption, [], { rounds: i + 1 });
}

export default {
  title: "Eviction",
  about: "The best 16 candidates for eviction wait in a pool, and compete with each new sample.",
  chapter: "docs/guide/eviction.md",
  source: "evict/pool.go",
  load: (link, { rounds }) => link.inspect("POOL", ...(rounds ? ["TRY", rounds] : [])),
  draw,
  scenario: { invitation: "Watch the pool fill, in a rehearsal that evicts nothing.", play },
};
