// Measures one workload on one engine, in a process of its own. Usage: node measure.mjs ENGINE WORKLOAD SIZE FOLDER
const [name, workload, size, folder] = process.argv.slice(2);
const count = Number(size);
const engine = await (await import(`./engines/${name}.mjs`)).open(folder);

async function timed(act) {
  const start = performance.now();
  await act();
  return performance.now() - start;
}

async function measure() {
  if (workload === "cold") return { ran: await engine.shell(1)() };
  if (!engine[workload]) return {};
  if (workload === "job") {
    const run = await engine.job();
    const times = [];
    while (times.length < count) times.push(await timed(run));
    return { each: times.sort((a, b) => a - b)[count >> 1] };
  }
  if (workload !== "gate") {
    const run = await engine[workload](count);
    await run();
    return { each: (await timed(run)) / count };
  }
  const { park, resume } = engine.gate();
  const parked = [];
  while (parked.length < count) parked.push(await park());
  const megabytes = process.memoryUsage.rss() / 2 ** 20;
  const times = [];
  for (const run of parked) times.push(await timed(() => resume(run)));
  times.sort((a, b) => a - b);
  return { median: times[count >> 1], p99: times[Math.floor(count * 0.99)], megabytes };
}

console.log(JSON.stringify(await measure()));
process.exit();
