import { type Proposed, proposalWrites } from "../chat/assistant/proposals.js";
import type { Actor, Run, Snapshot } from "../core/state.js";
import type { TaskContext } from "../engine/executor-port.js";
import type { CallerOperations, InterfaceServices } from "../operations/operations-port.js";
import { contentHash } from "../system/content-hash.js";
import { ToolError } from "../tools/tool.js";

/** Starts, schedules, proposals and files together. A model that is led astray cannot flood the chat. */
const MAX_ACTIONS = 10;

const PROPOSED =
  "Nothing has been done yet. The person has been shown a card with all the details and one button, and it happens only if they tap that. Tell them so in one short sentence, without repeating the card.";

/** One turn of a session, in which its agent acts for the person who spoke. */
export class ActingTurn {
  /** They go out with the answer. */
  readonly files: Snapshot[] = [];
  private readonly actions = new Set<string>();

  constructor(
    readonly services: InterfaceServices,
    /** The speaker's, less what needs a person. */
    readonly operations: CallerOperations,
    readonly speaker: { user: Actor; conversation: string },
    readonly run: Run,
    /** The workflows that it may start without a tap. */
    private readonly listed: string[],
    readonly context: Pick<TaskContext, "keep" | "signal">,
  ) {}

  startsAtOnce(workflow: string): boolean {
    return this.listed.some((name) => this.services.catalog.find(name)?.name === workflow);
  }

  /** Counts an action, and gives its inbox key: the same call again, or in a resumed turn, does nothing twice. */
  keyFor(...action: unknown[]): string {
    const key = `session:${this.run.id}:${this.run.createdAt}:${contentHash(JSON.stringify(action))}`;
    if (!this.actions.has(key) && this.actions.size === MAX_ACTIONS) {
      throw new ToolError(`One answer may do ${MAX_ACTIONS} things. Tell the person what is left, and stop.`);
    }
    this.context.signal.throwIfAborted();
    this.actions.add(key);
    return key;
  }

  async propose(proposed: Proposed, key: string): Promise<Record<string, unknown>> {
    await this.services.operations.commit({ ...proposalWrites(this.services, this.speaker, proposed), key });
    return { status: "proposed", next: PROPOSED };
  }
}
