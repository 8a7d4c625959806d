import { counted } from "../../workspace/git/git.js";

const en = {
  unchanged: "No file was changed.",
  changed: (files: number, lines: string) => `${counted(files, "file")} changed, ${lines}`,
  more: (files: number) => `and ${counted(files, "more file")}`,
  added: "new",
  deleted: "deleted",
  binary: "binary",
  submodule: (name: string) => `Left out: any change in the submodule ${name}`,
  holdsSecret: "⚠️ The change adds one of this bot's secrets. It is blanked here, and would be committed.",
};

export type DiffWords = typeof en;

const zh: DiffWords = {
  unchanged: "没有文件被改动。",
  changed: (files, lines) => `${files} 个文件有改动，${lines}`,
  more: (files) => `另有 ${files} 个文件`,
  added: "新增",
  deleted: "已删除",
  binary: "二进制",
  submodule: (name) => `未包含：子模块 ${name} 中的任何改动`,
  holdsSecret: "⚠️ 这次改动加入了本机器人的一个密钥。它在这里已被隐去，但会被提交。",
};

/** A diff's summary is written for a gate's card, so it is in the language of chat. */
export const DIFF_WORDS = { en, zh };
