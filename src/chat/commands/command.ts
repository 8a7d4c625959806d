import type { Config } from "../../config/config.js";
import type { Context } from "../intake/context.js";

export type Translated = Record<Config["language"], string>;

export interface Parameter {
  /** The option's name, on a platform that has options. */
  name: string;
  about: Translated;
  /** How it is typed: one word, `name=word`, or the rest of the line, which after pairs is a `remark`. */
  as: "word" | "pair" | "text" | "remark" | "file";
  /** What stands for it in the help. One without is left out there. */
  placeholder?: string;
  required?: true;
}

/** One `/wf` command. The parser, the help and the platforms' menus are all made from these. */
export interface ChatCommand {
  name: string;
  about: Translated;
  parameters: Parameter[];
  /** The help leaves it out. */
  isUnlisted?: true;
  /** `line` is what follows the command's name. */
  run(context: Context, line: string): Promise<void>;
}

export const OPTIONAL_WORKFLOW: Parameter = {
  name: "workflow",
  about: { en: "Which workflow", zh: "工作流" },
  as: "word",
  placeholder: "NAME",
};
export const WORKFLOW: Parameter = { ...OPTIONAL_WORKFLOW, required: true };

export const OPTIONAL_RUN: Parameter = {
  name: "run",
  about: { en: "Which run", zh: "运行编号" },
  as: "word",
  placeholder: "RUN",
};
export const RUN: Parameter = { ...OPTIONAL_RUN, required: true };
