import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { codeIn, connectMcp } from "../../test/mcp/client.ts";
import { writeFiles } from "../../test/support/home.ts";
import { soon, startBot } from "./bot.mjs";
import { CHAT_INTERFACES } from "./chat-interfaces.mjs";
import { command } from "./fresh.mjs";
import { envOf } from "./measure.mjs";

/**
 * Each opens an interface on a home. `run(workflow, acts)` starts a run, does the next act at each of its stops, and
 * gives its last `status` and its whole `result`. Before that, and not timed, comes `prepare(acts)`. An interface
 * names the acts that it has no way to do in `lacks`.
 */
export const INTERFACES = { Library: library, "Command line": commandLine, HTTP: http, MCP: mcp, ...CHAT_INTERFACES };

/** For an interface whose `start` and `actions` each give the run at its next stop. */
const stopByStop = (start, actions) => async (workflow, acts) => {
  let run = await start(workflow);
  for (const act of acts) {
    const expected = act.type === "resume" ? "partial-failed" : "waiting";
    if (run.status !== expected) throw new Error(`${run.id} is ${run.status} where it should be ${expected}`);
    run = await actions[act.type](run, act);
  }
  return run;
};

/** Only a bot hands an event to a waiting run. It is there for those runs alone, since it would execute the others. */
function botForEvents(cuegate, home) {
  let bot;
  return {
    emit: (event) => bot.emit(event),
    async prepare(acts) {
      if (acts.some(({ type }) => type === "emit")) bot ??= await startBot(cuegate, home);
      else await this.stop();
    },
    async stop() {
      await bot?.stop();
      bot = undefined;
    },
  };
}

async function library(cuegate, home, config) {
  writeFiles(home, { "cuegate.yaml": config });
  const { createCuegate } = await import(pathToFileURL(join(dirname(cuegate), "index.js")));
  const app = await createCuegate({ home, env: envOf(home) });
  await app.start();
  async function send(id, order) {
    const answer = await app.engine.send({ ...order, by: { id: "operator", operator: true } });
    if (answer.refused) throw new Error(answer.message);
    return app.engine.follow(id);
  }
  const decide = ({ id }, { type, ...given }) =>
    send(id, { type: "decide", gate: { run: id }, choice: type, ...given });
  return {
    run: stopByStop((workflow) => app.run(workflow), {
      approve: decide,
      revise: decide,
      answer: decide,
      resume: ({ id }) => send(id, { type: "resume", run: id }),
      async emit({ id }, { name, payload }) {
        await app.emit(name, payload);
        return pastItsWait(() => app.engine.follow(id));
      },
    }),
    close: app.close,
  };
}

/** Following a run that waits for an event gives it at once, as it is. */
function pastItsWait(follow) {
  return soon(async () => {
    const run = await follow();
    return run.status !== "waiting" && run;
  }, 5);
}

function commandLine(cuegate, home, config) {
  writeFiles(home, { "cuegate.yaml": config });
  const cli = async (...words) => JSON.parse(await command(cuegate, home, [...words, "--json"], [0, 1, 3]));
  const bot = botForEvents(cuegate, home);
  return {
    prepare: (acts) => bot.prepare(acts),
    run: stopByStop((workflow) => cli("run", workflow), {
      approve: ({ id }) => cli("approve", id),
      revise: ({ id }, { feedback }) => cli("revise", id, feedback),
      answer: ({ id }, { values }) =>
        cli("answer", id, ...Object.entries(values).flatMap((pair) => ["-i", pair.join("=")])),
      resume: ({ id }) => cli("resume", id),
      async emit({ id }, { name, payload }) {
        const options = { env: envOf(home), extendEnv: false, input: JSON.stringify(payload) };
        await execa(process.execPath, [cuegate, "hook", name], options);
        await command(cuegate, home, ["logs", id, "-f"]);
        return cli("show", id);
      },
    }),
    close: bot.stop,
  };
}

const saysWaiting = (line) => line.startsWith("data: {") && JSON.parse(line.slice(6)).status === "waiting";

async function http(cuegate, home, config) {
  writeFiles(home, { "cuegate.yaml": config });
  const { request, api, emit, stop } = await startBot(cuegate, home);
  /** The stream closes when the run ends. `mayWait` also leaves it when the run waits. */
  async function whenStopped(id, mayWait) {
    let unfinished = "";
    for await (const text of (await request(`runs/${id}/events`)).body.pipeThrough(new TextDecoderStream())) {
      const lines = (unfinished + text).split("\n");
      unfinished = lines.pop();
      if (mayWait && lines.some(saysWaiting)) break;
    }
    return api(`runs/${id}`);
  }
  async function post(id, route, body, mayWait) {
    await api(`runs/${id}/${route}`, body);
    return whenStopped(id, mayWait);
  }
  return {
    run: stopByStop(async (workflow) => whenStopped((await api(`workflows/${workflow}/execute`, {})).id, true), {
      approve: ({ id, gates: [{ round }] }) => post(id, "decisions", { choice: "approve", round }),
      revise: ({ id, gates: [{ round }] }, { feedback }) =>
        post(id, "decisions", { choice: "revise", round, feedback }, true),
      answer: ({ id }, { values }) => post(id, "answers", { values }),
      resume: ({ id }) => post(id, "resume", {}),
      async emit({ id }, event) {
        await emit(event);
        return whenStopped(id);
      },
    }),
    close: stop,
  };
}

/** Gates and asks are forms within the call that reaches them. No tool emits an event, so that comes over HTTP. */
async function mcp(cuegate, home, config) {
  writeFiles(home, { "cuegate.yaml": config });
  let left = [];
  function person({ message }) {
    const { type, values, feedback = "" } = left.shift();
    if (type === "answer") return { action: "accept", content: values };
    const file = message.match(/\.gate-\w+\.txt/)?.[0];
    const code = codeIn(file ? readFileSync(join(home, file), "utf8") : message) ?? "";
    return { action: "accept", content: { decision: type, code, feedback } };
  }
  const { client, call } = await connectMcp(cuegate, home, { person });
  const bot = botForEvents(cuegate, home);
  return {
    lacks: ["resume"],
    prepare: (acts) => bot.prepare(acts),
    async run(workflow, acts) {
      left = [...acts];
      let run = await call("run", { workflow, wait: 50 });
      if (left[0]?.type === "emit") {
        await bot.emit(left.shift());
        run = await pastItsWait(() => call("status", { run: run.id, wait: 50 }));
      }
      if (left.length > 0) throw new Error(`${run.id} opened no form to ${left[0].type}`);
      let { result, nextOffset } = run;
      while (nextOffset) {
        const page = await call("status", { run: run.id, offset: nextOffset });
        result += page.result;
        nextOffset = page.nextOffset;
      }
      return { status: run.status, result };
    },
    close: () => Promise.all([client.close(), bot.stop()]),
  };
}
