// BullMQ at work: bulk jobs, priorities, delays, retries, flows, rate limits and a stalled job.
import assert from "node:assert/strict";
import { FlowProducer, Queue, QueueEvents, Worker } from "bullmq";

const connection = { host: "127.0.0.1", port: Number(process.argv[2]) };

async function withQueue(name, test) {
  const queue = new Queue(name, { connection });
  const events = new QueueEvents(name, { connection });
  const workers = [];
  await events.waitUntilReady();
  await test({
    queue,
    result: (job) => job.waitUntilFinished(events, 30_000),
    work: (handler, options) => workers[workers.push(new Worker(name, handler, { connection, ...options })) - 1],
  });
  await Promise.all([...workers, events].map((one) => one.close()));
  await queue.obliterate({ force: true });
  await queue.close();
}

await withQueue("bulk", async ({ queue, work, result }) => {
  const count = 5000;
  const jobs = await queue.addBulk(Array.from({ length: count }, (_, n) => ({ name: "square", data: { n, text: "é☃" } })));
  const worker = work(async (job) => job.data.n ** 2 + job.data.text, { concurrency: 20 });
  let done = 0;
  await new Promise((resolve) => worker.on("completed", () => ++done === count && resolve()));
  assert.equal(await result(jobs[70]), "4900é☃");
  assert.equal(await queue.getCompletedCount(), count);
  assert.equal((await queue.clean(0, 100, "completed")).length, 100);
});

await withQueue("order", async ({ queue, work, result }) => {
  const order = [];
  const start = Date.now();
  const last = await queue.add("delayed", {}, { delay: 700 });
  for (const priority of [3, 1, 2_000_000, 2]) await queue.add(`p${priority}`, {}, { priority });
  await queue.add("once", {}, { deduplication: { id: "x" } });
  await queue.add("twice", {}, { deduplication: { id: "x" } });
  work(async (job) => order.push(job.name));
  await result(last);
  assert.deepEqual(order, ["once", "p1", "p2", "p3", "p2000000", "delayed"]);
  assert.ok(Date.now() - start >= 700);
});

await withQueue("retries", async ({ queue, work, result }) => {
  work(async (job) => {
    await job.updateProgress({ attempt: job.attemptsMade });
    if (job.attemptsMade < 2) throw new Error("not yet");
    return job.attemptsMade;
  });
  const backoff = { type: "exponential", delay: 50 };
  assert.equal(await result(await queue.add("flaky", {}, { attempts: 5, backoff })), 2);
  await assert.rejects(result(await queue.add("hopeless", {}, { attempts: 2, backoff })), /not yet/);
  assert.equal(await queue.getFailedCount(), 1);
});

await withQueue("flows", async ({ work, result }) => {
  work(async (job) => Object.values(await job.getChildrenValues()).reduce((a, b) => a + b, job.data.n));
  const node = (n, ...children) => ({ name: "sum", queueName: "flows", data: { n }, children });
  const flows = new FlowProducer({ connection });
  const tree = await flows.add(node(1, node(2, node(4), node(8)), node(16, node(32.5))));
  assert.equal(await result(tree.job), 63.5);
  await flows.close();
});

await withQueue("limited", async ({ queue, work, result }) => {
  const start = Date.now();
  const jobs = await queue.addBulk(Array.from({ length: 6 }, () => ({ name: "call", data: {} })));
  work(async () => {}, { limiter: { max: 2, duration: 200 } });
  await result(jobs.at(-1));
  assert.ok(Date.now() - start >= 400);
});

await withQueue("stalled", async ({ queue, work, result }) => {
  const job = await queue.add("dropped", {});
  await work(null, { lockDuration: 100 }).getNextJob("token");
  work(async () => "rescued", { stalledInterval: 100 });
  assert.equal(await result(job), "rescued");
});

await withQueue("repeats", async ({ queue, work }) => {
  await queue.upsertJobScheduler("tick", { every: 100, limit: 3 });
  let ticks = 0;
  await new Promise((resolve) => work(async () => ++ticks === 3 && resolve()));
  assert.equal((await queue.getWorkers()).length > 0, true);
});

console.log("ok");
