import type { Told } from "../../core/step-state.js";
import type { TaskContext } from "../../engine/executor-port.js";

/** What people say to a step, as one conversation with an agent gets it: each message once. */
export class Messages {
  /** How many the agent has been given. */
  heard = 0;

  constructor(private readonly context: Pick<TaskContext, "told">) {}

  /** For the first prompt: what was said before the conversation began. */
  takeEarlier(): string | undefined {
    return this.takeUnder("The person you work for has added this to the task. Where the two differ, this holds:");
  }

  take = (): string | undefined => {
    const said = this.takeUnder(
      "The person you work for has just sent this. Where it differs from the task, this holds:",
    );
    return said && `${said}\n\nWhat you have done stands. Go on from there, and end with your whole answer.`;
  };

  private takeUnder(heading: string): string | undefined {
    const unheard: Told[] = this.context.told().slice(this.heard);
    this.heard += unheard.length;
    return unheard.length > 0 ? [heading, ...unheard.map(({ text }) => text)].join("\n\n") : undefined;
  }
}
