import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { Annotation, Command, END, interrupt, Send, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { baseUrl, checkAnswer, fileReader, PROMPT, STEPS } from "./job.mjs";
import { shell } from "./shell.mjs";

const State = Annotation.Root({
  last: Annotation(),
  all: Annotation({ reducer: (a, b) => a.concat(b), default: () => [] }),
});

export async function open(folder) {
  const checkpointer = SqliteSaver.fromConnString(join(folder, "store.db"));
  const settings = (id) => ({
    configurable: { thread_id: id },
    durability: "sync",
    recursionLimit: 5000,
    maxConcurrency: 5,
  });
  const line = (nodes) => {
    const graph = new StateGraph(State);
    for (const [at, node] of nodes.entries())
      graph.addNode(`s${at}`, node).addEdge(at ? `s${at - 1}` : START, `s${at}`);
    return graph.addEdge(`s${nodes.length - 1}`, END).compile({ checkpointer });
  };
  const runner =
    (graph, isRight = ({ last }) => last === "x") =>
    async (id = randomUUID(), input = {}) => {
      if (!isRight(await graph.invoke(input, settings(id)))) throw new Error("the run did not get there");
      return id;
    };
  const noop = () => ({ last: "x" });
  return {
    chain: (count) => runner(line(Array(count).fill(noop))),
    shell: (count) => runner(line(Array(count).fill(async () => ({ last: await shell() })))),
    map(count) {
      const fanOut = () => Array.from({ length: count }, (_, at) => new Send("item", { last: at }));
      const graph = new StateGraph(State)
        .addNode("item", () => ({ all: ["x"] }))
        .addConditionalEdges(START, fanOut, ["item"]);
      return runner(graph.addEdge("item", END).compile({ checkpointer }), ({ all }) => all.length === count);
    },
    async job() {
      const [{ tool }, { createReactAgent }, { ChatOpenAI }, { z }] = await Promise.all(
        ["@langchain/core/tools", "@langchain/langgraph/prebuilt", "@langchain/openai", "zod"].map(
          (name) => import(name),
        ),
      );
      const agent = createReactAgent({
        llm: new ChatOpenAI({ model: "mock", apiKey: "none", configuration: { baseURL: baseUrl } }),
        tools: [
          tool(fileReader(folder), {
            name: "read_file",
            description: "Reads a file",
            schema: z.object({ path: z.string() }),
          }),
        ],
        // Like the others, it saves each step and not each turn within one.
        checkpointer: false,
      });
      const work = async () => ({
        last: checkAnswer((await agent.invoke({ messages: [PROMPT] })).messages.at(-1).content),
      });
      const graph = line([...Array(STEPS).fill(work), () => ({ last: interrupt("ok?") })]);
      const park = runner(graph, ({ last }) => checkAnswer(last));
      return async () => runner(graph)(await park(), new Command({ resume: "x" }));
    },
    gate() {
      const graph = line([() => ({ last: "before" }), () => ({ last: interrupt("ok?") }), noop]);
      return {
        park: runner(graph, ({ last }) => last === "before"),
        resume: (id) => runner(graph)(id, new Command({ resume: "yes" })),
      };
    },
  };
}
