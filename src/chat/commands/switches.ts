import { unknownWorkflow } from "../../engine/refusal.js";
import { nameForCommand } from "../command-names.js";
import { unquote } from "../intake/arguments.js";
import type { Context } from "../intake/context.js";
import { type ChatCommand, WORKFLOW } from "./command.js";
import { commandUsage } from "./usage.js";

export const enableCommand: ChatCommand = {
  name: "enable",
  about: { en: "switch a workflow on (admins)", zh: "启用工作流（管理员）" },
  parameters: [WORKFLOW],
  run: (context, line) => setEnabled(context, enableCommand, unquote(line)),
};

export const disableCommand: ChatCommand = {
  name: "disable",
  about: { en: "switch a workflow off (admins)", zh: "停用工作流（管理员）" },
  parameters: [WORKFLOW],
  run: (context, line) => setEnabled(context, disableCommand, unquote(line)),
};

async function setEnabled(context: Context, command: ChatCommand, typed: string): Promise<void> {
  const { operations, words } = context;
  const { catalog } = context.services;
  const refusal = await operations.authorize("administer");
  if (refusal) return context.answer(words.switchIsForAdmins);
  if (typed === "") return context.answer(commandUsage(command, words));
  const names = catalog.list().map((entry) => entry.name);
  const name = catalog.find(typed)?.name ?? nameForCommand(typed, names) ?? context.excerpt(typed, 80);
  const isOn = command === enableCommand;
  const exists = await operations.admin.setEnabled(name, isOn);
  if (!exists) return context.refuse(unknownWorkflow(name, catalog.nearest(name)), name);
  await context.answer(isOn ? words.switchedOn(name) : words.switchedOff(name));
}
