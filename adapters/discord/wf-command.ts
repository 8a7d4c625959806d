import {
  type APIApplicationCommandBasicOption,
  type APIApplicationCommandSubcommandOption,
  ApplicationCommandOptionType as OptionType,
} from "discord.js";
import type { Config } from "../../src/config/config.js";

type Description = Record<Config["language"], string>;

interface Parameter {
  name: string;
  about: Description;
  required?: true;
  /** How it is typed: one word, `name=word`, or the rest of the line, which after pairs is a `remark`. */
  as: "word" | "pair" | "text" | "remark" | "file";
}

const say = (en: string, zh: string): Description => ({ en, zh });
const text = (name: string, about: Description): Parameter => ({ name, about, as: "text" });
const remark = (name: string, about: Description): Parameter => ({ name, about, as: "remark" });

const anyWorkflow: Parameter = { name: "workflow", about: say("Which workflow", "工作流"), as: "word" };
const workflow: Parameter = { ...anyWorkflow, required: true };
const anyRun: Parameter = { name: "run", about: say("Which run", "运行编号"), as: "word" };
const run: Parameter = { ...anyRun, required: true };
const gate: Parameter = { name: "gate", about: say("Which gate, if several are open", "有多个审批时指定"), as: "pair" };
const note = remark("note", say("A note for the record", "备注"));

const SUBCOMMANDS: Record<string, [Description, ...Parameter[]]> = {
  run: [
    say("Start a workflow", "启动工作流"),
    workflow,
    text("inputs", say('Inputs, as name=value name="two words"', '输入，如 name=value name="两个 词"')),
    { name: "file", about: say("A file for the workflow", "交给工作流的文件"), as: "file" },
  ],
  list: [say("List the workflows", "列出工作流")],
  status: [say("Show the runs here, or one of them", "查看运行状态"), anyRun],
  gates: [say("Show what waits for a decision", "查看待审批项")],
  approve: [say("Approve a waiting run", "批准"), run, note, gate],
  revise: [
    say("Send work back with feedback", "退回修改"),
    run,
    remark("feedback", say("What to change", "修改意见")),
    gate,
  ],
  reject: [say("Reject a waiting run", "拒绝"), run, note, gate],
  cancel: [say("Stop a run", "取消运行"), anyRun],
  resume: [
    say("Continue a failed or interrupted run", "继续失败或中断的运行"),
    run,
    { name: "from", about: say("The step to run again from", "从哪一步重新执行"), as: "pair" },
  ],
  resend: [say("Send a run's undelivered messages again", "重发未送达的消息"), run],
  kb: [
    say("Search the knowledge base", "搜索知识库"),
    { ...text("query", say("What to find", "关键词")), required: true },
  ],
  bind: [say("Send each message here to a workflow", "把这里的消息交给工作流"), workflow],
  unbind: [say("Stop sending messages here to a workflow", "解除绑定")],
  reset: [say("Clear the session's history", "清空会话历史"), anyWorkflow],
  new: [
    say("Draft a workflow from a description", "根据描述起草工作流"),
    { ...text("description", say("What it should do", "它应当做什么")), required: true },
  ],
  pair: [
    say("Become the admin with the one-time code", "用一次性配对码成为管理员"),
    {
      name: "code",
      about: say("The code that cuegate start printed", "cuegate start 显示的配对码"),
      required: true,
      as: "word",
    },
  ],
  help: [say("Show how to use this bot, or one workflow", "查看用法"), anyWorkflow],
};

export const WF_DESCRIPTION = say("Run and manage workflows", "运行和管理工作流");

export function wfOptions(language: Config["language"]): APIApplicationCommandSubcommandOption[] {
  return Object.entries(SUBCOMMANDS).map(([name, [about, ...parameters]]) => ({
    type: OptionType.Subcommand,
    name,
    description: about[language],
    options: parameters.map((parameter) => optionOf(parameter, language)),
  }));
}

/** The line that a person would type on a platform without options. */
export function wfText(subcommand: string, values: Record<string, string>): string {
  const [, ...parameters] = SUBCOMMANDS[subcommand] ?? [];
  const typed = (kind: Parameter["as"], write: (value: string, name: string) => string): string[] =>
    parameters.flatMap(({ name, as }) => (as === kind && values[name] ? [write(values[name], name)] : []));
  return [
    "/wf",
    subcommand,
    ...typed("word", quoted),
    ...typed("pair", (value, name) => `${name}=${quoted(value)}`),
    ...typed("text", (value) => value),
    ...typed("remark", quoted),
  ].join(" ");
}

/** What an option completes to, if anything. */
export function completionOf(option: string): "workflow" | "run" | undefined {
  return option === "workflow" || option === "run" ? option : undefined;
}

function optionOf(
  { name, about, required, as }: Parameter,
  language: Config["language"],
): APIApplicationCommandBasicOption {
  const option = { name, description: about[language], required };
  if (as === "file") return { ...option, type: OptionType.Attachment };
  return { ...option, type: OptionType.String, autocomplete: completionOf(name) !== undefined };
}

/** A backslash at the end would escape the closing quote, so a space follows it. */
function quoted(value: string): string {
  return /^[\w.-]+$/.test(value) ? value : `"${value.replaceAll('"', '\\"').replace(/\\$/, "\\ ")}"`;
}
