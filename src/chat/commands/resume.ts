import { buttonFor, subjectForRun } from "../actions.js";
import { takeOptions, takeWord } from "../intake/arguments.js";
import type { Context } from "../intake/context.js";
import { lines, oneLine, paragraphs } from "../markdown/span.js";
import { runName } from "../present/names.js";
import { refuseBusy } from "./busy.js";
import { type ChatCommand, RUN } from "./command.js";
import { isAudience, refuseUnknown } from "./runs.js";
import { commandUsage } from "./usage.js";

const VERSIONS = ["latest", "same"] as const;

export interface ResumeOptions {
  from?: string;
  /** Which file to go on with. If it is not said and the file has been edited, the person is asked. */
  version?: (typeof VERSIONS)[number];
}

export const resumeCommand: ChatCommand = {
  name: "resume",
  about: { en: "continue a run, keeping what finished", zh: "继续运行，保留已完成的步骤" },
  parameters: [
    RUN,
    {
      name: "from",
      about: { en: "The step to run again from", zh: "从哪一步重新执行" },
      as: "pair",
      placeholder: "from=STEP",
    },
    {
      name: "version",
      about: { en: "latest, for the edited workflow; or same", zh: "latest 表示修改后的工作流，same 表示原来的" },
      as: "pair",
      placeholder: "version=latest",
    },
  ],
  run(context, line) {
    const [id, rest] = takeWord(line);
    const [options, stray] = takeOptions(rest, ["from", "version"]);
    const version = VERSIONS.find((one) => one === options.get("version"));
    const isWrong = id === "" || stray !== "" || (options.has("version") && !version);
    if (isWrong) return context.answer(commandUsage(resumeCommand, context.words));
    return resume(context, id, { from: options.get("from"), version });
  },
};

export async function resume(context: Context, id: string, { from, version }: ResumeOptions = {}): Promise<void> {
  const { words, services, operations } = context;
  const run = await operations.run(id);
  if (!run) return refuseUnknown(context, id);
  if (!version && from === undefined && (await offerEdited(context, id))) return;
  const plan = services.catalog.find(run.workflow)?.plan;
  const getsCard = isAudience(context, run) && plan?.mode === "steps" && !plan.quiet;
  const request = {
    type: "resume",
    run: id,
    from,
    latest: version === "latest",
    conversation: context.conversation,
  } as const;
  const answer = await context.send(
    request,
    !getsCard && words.resumed(runName(run)),
    !version && from !== undefined && (await operations.view(id, "outline"))?.isEdited && words.resumedUnedited,
  );
  if (answer.refused === "busy") return refuseBusy(context, answer, runName(run));
  return answer.refused ? context.refuse(answer, id) : context.notify(words.resumed(runName(run)));
}

/** Whoever has just mended a workflow expects a resume to use the fix, and must not find the old file run instead. */
async function offerEdited(context: Context, id: string): Promise<boolean> {
  const { words, services, operations } = context;
  const view = await operations.view(id, "outline");
  const preview = view?.actions.includes("resumeLatest") ? await operations.previewResume(id) : undefined;
  if (!view || !preview || "refused" in preview) return false;
  const fates = (["kept", "partly", "runs"] as const).map((fate) => {
    const names = preview.filter((step) => step.fate === fate).map(({ id, title = id }) => title);
    return names.length > 0 && `${words.stepFate[fate]} ${oneLine(names.join(", "), 400)}`;
  });
  const subject = await subjectForRun(services, id);
  const verbs = view.actions.includes("resume")
    ? (["resumeLatest", "resumeSame"] as const)
    : (["resumeLatest"] as const);
  await context.answer(paragraphs(words.workflowEdited(id), lines(...fates)), {
    buttons: verbs.map((verb) => buttonFor(verb, subject, words)),
  });
  return true;
}
