import { expect, test } from "vitest";
import { workflow } from "../../support/app.js";
import { agentOf, counted, held, openStage, script } from "../stage.js";

const PICTURE = Buffer.from("\x89PNG\r\n\x1a\n-pixels", "latin1");

export function commandsContract(adapter) {
  const greet = workflow("greet", [script("hello", 'echo "got [$WF_INPUT_NAME] [$WF_INPUT_TIMES]"')], {
    description: "Greets someone",
    concurrency: "queue",
    inputs: [
      { name: "name", required: true },
      { name: "times", type: "int", default: 1 },
    ],
  });
  const answering = (text) => ({ agents: { default: agentOf(() => text) } });
  const writer = workflow("write", [{ id: "write", kind: "agent", prompt: "Write" }]);

  test("quotes group words, and bare text fills the only required input", async (context) => {
    const stage = await openStage(adapter, context, greet);
    await stage.ask("/wf run greet name=“Ada Lovelace” times=2", "got [Ada Lovelace] [2]");
    await stage.ask("/wf run greet it's $(me); x=1", "got [it's $(me); x=1] [1]");
    expect(await stage.runIds()).toHaveLength(2);
  });

  test("a wrong name gets the nearest, a wrong argument the usage, and nothing runs", async (context) => {
    const broken = { "workflows/torn.yaml": "name: torn\nsteps:\n  - { id: a, kind: scrpt, run: x }\n" };
    const stage = await openStage(adapter, context, { ...greet, ...broken });
    await stage.ask("/wf run gret", 'Did you mean "greet"?');
    await stage.ask("/wf run greet nme=Ada times=two", /no input "nme".*whole number.*Usage: \/wf run greet name=/s);
    await stage.ask('/wf run greet name="Ada', /never closed.*Usage/s);
    await stage.ask("/wf run greet name=Ada Lovelace", /Put quotes.*Usage/s);
    await stage.ask("/wf run torn", /torn cannot run.*torn\.yaml:3:\d+.*"script"/s);
    await stage.ask("/wf run report topic=x", /cannot run yet.*agents/s);
    expect(await stage.runIds()).toEqual([]);
  });

  test("a missing input is asked for, again if it is wrong, and the answer outlasts a restart", async (context) => {
    const inputs = [{ name: "count", type: "int", required: true }];
    const stage = await openStage(
      adapter,
      context,
      workflow("add", [script("sum", "echo sum $WF_INPUT_COUNT")], { inputs }),
    );
    const { ann, driver } = stage;
    await stage.say("/wf run add");
    await stage.told(() => driver.answer(ann, ann.address, "many"), "must be a whole number", ann, ann.address);
    if (adapter.local) await stage.say("/wf run add");
    else await stage.delivered().then(stage.restart);
    await driver.answer(ann, ann.address, "12");
    await stage.sees("sum 12");
    expect(await stage.runIds()).toEqual(["add-0001"]);
  });

  test("an attachment fills a file input, and is held while another input is asked for", async (context) => {
    const inputs = [
      { name: "doc", type: "file", required: true },
      { name: "tone", required: true },
    ];
    const steps = [script("read", 'echo "$WF_INPUT_TONE $(cat "$WF_INPUT_DOC")"')];
    const stage = await openStage(adapter, context, workflow("read", steps, { inputs }));
    const { ann, driver } = stage;
    await stage.say("/wf run read", ann, ann.address, [{ name: "my notes.txt", bytes: Buffer.from("the notes") }]);
    await driver.answer(ann, ann.address, "warm");
    await stage.sees("warm the notes");
    expect((await stage.reaches("read-0001", "done")).inputs.doc).toBe("uploads/my notes.txt");
  });

  test("list, help, status and kb say what there is", async (context) => {
    const stage = await openStage(adapter, context, greet);
    await stage.app.knowledge.ingest("notes", [{ path: "tides.md", text: "Spring tides follow the moon." }]);
    await stage.ask("/wf list", "greet: Greets someone");
    await stage.ask("/wf help", /workflows(\n`?\/wf .*){5}\n\nMore: approve/);
    await stage.ask("/wf help resume", "/wf resume RUN");
    await stage.ask("/wf status", "Nothing has run here");
    await stage.ask("/wf kb moon", /tides\.md.*follow the moon/s);
    const text = "# Leave\n\nTake **ten days** of [holiday](https://hr.example/a).\n\n## Notice\n\n- Ask `first`";
    await stage.app.knowledge.ingest("notes", [{ path: "leave.md", text }]);
    await stage.ask("/wf kb holiday", "Leave Take ten days of holiday. Notice • Ask first");
    await stage.ask("/wf run greet Ada", "got [Ada]");
    await stage.ask("/wf status", /Runs.*greet-0001 · done/s);
    expect(await stage.ask("/wf status greet-0002", "no run")).toContain("greet-0002");
  });

  test("the progress card counts a map, Cancel stops the run, and Resume keeps what finished", async (context) => {
    const each = { id: "each", kind: "map", over: { range: 3 }, do: [script("one", "true")], phase: "gather" };
    const steps = [counted("first"), each, held("wait")];
    const phases = [{ id: "gather", title: "Gathering" }];
    const stage = await openStage(adapter, context, workflow("慢 job", steps, { phases, sequential: true }));
    await stage.say('/wf run "慢 job"');
    await stage.sees(/Gathering 1\/1\n✓ each · 3\/3/);
    await stage.ask('/wf run "慢 job"', "using its workspace");
    await stage.press(await stage.sees(({ buttons }) => buttons[0]?.label === "Cancel"), "Cancel");
    const ended = await stage.sees(({ buttons }) => buttons[0]?.label === "Resume");
    stage.release();
    await stage.press(ended, "Resume");
    await stage.sees("released");
    expect(stage.runsOf("first")).toBe(1);
    await stage.delivered();
    if (!adapter.local) expect(stage.messages().filter(({ buttons }) => buttons[0]?.label === "Cancel")).toEqual([]);
  });

  test("a table arrives as a legible grid", async (context) => {
    const table = "| City | Rain |\n|---|--:|\n| Oslo | 763 |\n| Lima | 6 |";
    const stage = await openStage(adapter, context, writer, answering(table));
    await stage.say("/wf run write");
    expect((await stage.sees("Oslo")).text).toContain("City  Rain\n────  ────\nOslo   763\nLima     6");
  });

  test("long text is split with nothing lost", async (context) => {
    const lines = Array.from({ length: 250 }, (_, line) => `line ${line} <&> 😀`);
    const stage = await openStage(adapter, context, writer, answering(`\`\`\`\n${lines.join("\n")}\n\`\`\``));
    await stage.say("/wf run write");
    await stage.sees("line 249");
    expect(
      stage
        .texts()
        .join("\n")
        .match(/line \d+ <&> 😀/gu),
    ).toEqual(lines);
  });

  test("very long text is attached, and a picture is sent as a picture", async (context) => {
    const observe = { label: "Chart", from: { file: "chart.png" }, as: "artifact" };
    const steps = [script("draw", 'cp "$HOME/chart.png" .', { observe }), script("count", "seq 9000")];
    const stage = await openStage(adapter, context, { ...workflow("plot", steps), "chart.png": PICTURE });
    await stage.say("/wf run plot");
    const picture = await stage.sees(({ text, files }) => text.includes("Chart") && files.length > 0);
    expect(Buffer.from(picture.files[0].bytes)).toEqual(PICTURE);
    expect(picture.files[0].image).not.toBe(false);
    const { files } = await stage.sees(({ files }) => files[0]?.name.endsWith(".txt"));
    expect(Buffer.from(files[0].bytes).toString().trim().split("\n")).toHaveLength(9000);
  });

  test("/wf new drafts a workflow from the whole description", async (context) => {
    const prompts = [];
    const agent = agentOf(({ prompt }) => {
      prompts.push(prompt);
      return "```yaml\nname: hello\nsteps:\n  - { id: say, kind: script, run: echo hello there }\n```";
    });
    const stage = await openStage(adapter, context, {}, { agents: { default: agent } });
    await stage.say('/wf new greeting=hello "as is', stage.root);
    await stage.press(await stage.card("hello", stage.root.address), "Approve", stage.root);
    await stage.reaches("new-workflow-0001", "done");
    expect(prompts[0]).toContain('greeting=hello "as is');
    await stage.ask("/wf run hello", /^\W*hello there/);
  });

  test("language: zh words cards and refusals in Chinese", async (context) => {
    const files = workflow("周报", [{ id: "review", kind: "gate", title: "发布吗" }]);
    const stage = await openStage(adapter, context, files, { config: { language: "zh" } });
    await stage.ask("/wf run 月度总结", "没有名为“月度总结”的工作流");
    await stage.say("/wf run 周报");
    await stage.press(await stage.sees(/发布吗.*截止时间/s), "批准");
    expect((await stage.sees("已完成")).text).toContain("周报-0001");
  });
}
