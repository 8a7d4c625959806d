import type { Input } from "../../definition/plan.js";
import type { InputProblem } from "../../engine/command.js";

const en = {
  type: {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "yes or no",
    list: "a list, as a, b, c",
    file: "a file",
    path: "a path",
    repo: "a repository",
  } satisfies Record<Input["type"], string>,
  oneOf: (choices: string) => `one of ${choices}`,
  notYourQuestion: "That question was put to someone else.",
  byDefault: (value: string) => `by default ${value}`,
  unclosed: (name: string) => `The value of "${name}" opens a quote or bracket that is never closed.`,
  repeated: (name: string) => `"${name}" is given twice.`,
  strayText: (text: string) => `It is not clear which input "${text}" is for. Put quotes around a value with spaces.`,
  askInput: (workflow: string, input: string) => `${workflow} needs "${input}".`,
  replyWith: (what: string) => `Reply to this message with ${what}.`,
  answerBelow: "Reply to the message that follows.",
  formExpired: "That form is no longer open. Start again.",
  problem: ({ message }: InputProblem, _wanted: string) => `${message[0]?.toUpperCase()}${message.slice(1)}.`,
  someOf: (choices: string) => `any of ${choices}`,
};

const zh: typeof en = {
  type: {
    str: "文本",
    int: "整数",
    float: "数字",
    bool: "yes 或 no",
    list: "列表（如 a, b, c）",
    file: "文件",
    path: "路径",
    repo: "代码仓库",
  },
  oneOf: (choices) => `${choices} 之一`,
  notYourQuestion: "这个问题是问别人的。",
  byDefault: (value) => `默认为 ${value}`,
  unclosed: (name) => `“${name}”的值里有未闭合的引号或括号。`,
  repeated: (name) => `“${name}”出现了两次。`,
  strayText: (text) => `不清楚“${text}”属于哪个输入。含空格的值请加引号。`,
  askInput: (workflow, input) => `${workflow} 需要“${input}”。`,
  replyWith: (what) => `请回复这条消息，提供${what}。`,
  answerBelow: "请回复接下来的消息。",
  formExpired: "这个表单已失效，请重新开始。",
  problem: ({ input, problem }, wanted) =>
    ({
      missing: `缺少必填的输入“${input}”。`,
      undeclared: `没有名为“${input}”的输入。`,
      invalid: `输入“${input}”的值无效，应为${wanted}。`,
    })[problem],
  someOf: (choices) => `${choices} 中的任意几项`,
};

export const INPUT_WORDS = { en, zh };
