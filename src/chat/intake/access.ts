import type { Services } from "../../app/services-port.js";
import { isOnAllowList } from "../../config/platform-settings.js";
import type { Run } from "../../core/state.js";
import type { Plan } from "../../definition/plan.js";
import type { Sender } from "../platform-port.js";

/** Someone in a conversation, with what they may do. */
export interface Asker {
  services: Services;
  sender: Sender;
  conversation: string;
  isAdmin: boolean;
  isAllowed: boolean;
}

/** The one check behind commands, messages, buttons, forms and autocomplete. */
export async function identify(
  services: Services,
  { sender, conversation }: Pick<Asker, "sender" | "conversation">,
): Promise<Asker> {
  const isAdmin = sender.operator === true || (await services.engine.admins()).includes(sender.id);
  const isAllowed = isAdmin || (sender.authorised ?? isOnAllowList(services.config, sender.id, sender.roles));
  return { services, sender, conversation, isAdmin, isAllowed };
}

/** The engine has the last word on this. Chat needs it first, to list, to bind and to spare a download. */
export function mayStart({ sender }: Asker, plan: Plan | undefined): boolean {
  return sender.operator === true || plan?.allow === undefined || plan.allow.includes(sender.id);
}

/** Whether a workflow's `allow` lets them act on one of its runs. The frozen plan stands in for a file that is gone. */
export async function mayHandle(asker: Asker, run: string): Promise<boolean> {
  if (asker.isAdmin) return true;
  const { store, catalog } = asker.services;
  const header = await store.header(run);
  return !header || mayStart(asker, catalog.find(header.run.workflow)?.plan ?? (await store.plan(header.planHash)));
}

/** To a conversation that is not its own, a run is as good as unknown. */
export async function visibleRun({ services, conversation, isAdmin }: Asker, id: string): Promise<Run | undefined> {
  const run = (await services.store.header(id))?.run;
  return isAdmin || run?.trigger.conversation === conversation || run?.audience.includes(conversation)
    ? run
    : undefined;
}

/** An approver may follow a run in private, though not cancel or resume it. */
export async function isApproverOf({ services, conversation, sender }: Asker, run: string): Promise<boolean> {
  if (conversation !== sender.id) return false;
  return (await services.store.gates({ run })).some(({ approvers }) => approvers?.includes(sender.id));
}

/** Newest first. */
export async function visibleRuns(
  { services, conversation, isAdmin }: Asker,
  query: { workflow?: string; limit: number },
): Promise<Run[]> {
  const headers = await services.store.runs({ ...query, conversation: isAdmin ? undefined : conversation });
  return headers.map(({ run }) => run);
}

/** The runs of this conversation that have not ended, newest first. */
export async function liveRuns({ services, conversation }: Asker, limit: number, workflow?: string): Promise<Run[]> {
  const headers = await services.store.runs({
    conversation,
    workflow,
    statuses: ["queued", "running", "waiting"],
    limit,
  });
  return headers.map(({ run }) => run);
}
