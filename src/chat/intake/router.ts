import type { Services } from "../../app/services-port.js";
import type { Triggers } from "../../triggers/triggers-port.js";
import type { Delivery } from "../delivery/delivery.js";
import type { Incoming, Reaction } from "../platform-port.js";
import { identify } from "./access.js";
import { Context } from "./context.js";
import { Pairing } from "./pairing.js";
import { RateLimit } from "./rate-limit.js";
import { commandIn, errandFor } from "./route.js";

const MAX_TEXT_BYTES = 1024 * 1024;
/** Those who are turned away get this many messages a minute in a conversation, so they cannot fill its queue. */
const REBUFFS_PER_MINUTE = 5;

/** Takes in events: each once, from those who may send them, and a conversation's messages in order. */
export class Router {
  readonly pairing: Pairing;
  private readonly commands = new RateLimit();
  private readonly rebuffs = new RateLimit();
  /** The last message of each conversation that is still being dealt with. */
  private readonly tails = new Map<string, Promise<unknown>>();

  constructor(
    private readonly services: Services,
    private readonly triggers: Triggers,
    private readonly delivery: Delivery,
  ) {
    this.pairing = new Pairing(services);
  }

  receive(incoming: Incoming): Promise<Reaction> {
    // A press must not wait for someone's download.
    if (incoming.kind !== "message") return this.take(incoming);
    const { conversation } = incoming;
    const reaction = Promise.resolve(this.tails.get(conversation)).then(() => this.take(incoming));
    const leave = (): unknown => this.tails.get(conversation) === tail && this.tails.delete(conversation);
    const tail: Promise<unknown> = reaction.then(leave, leave);
    this.tails.set(conversation, tail);
    return reaction;
  }

  private async take(incoming: Incoming): Promise<Reaction> {
    if (await this.services.store.seen(incoming.key)) return { handled: true };
    const context = new Context(await identify(this.services, incoming), incoming, this.delivery);
    const { words, sender } = context;
    const code = await this.codeIn(incoming);
    const handler = code === undefined ? await errandFor(context, this.triggers) : undefined;
    if (code === undefined && !handler) return { handled: false };

    const limit = this.services.config.limits.commandsPerMinute;
    const { text = "", sentAt } = incoming.kind === "message" ? incoming : {};
    if (handler && !context.isAllowed) await this.reject(context, words.stranger(sender.id));
    else if (!sender.operator && !this.commands.take(sender.id, limit, sentAt)) {
      await this.reject(context, words.tooFast(limit));
    } else if (Buffer.byteLength(text) > MAX_TEXT_BYTES) await context.answer(words.tooLong);
    else if (handler) await handler();
    else if (!(await this.pairing.redeem(context, code ?? ""))) await this.reject(context, words.nothingToPair);
    this.delivery.heardFrom(incoming.conversation);
    return context.reaction;
  }

  /** In a host's bot `/start` is the host's, unless it brings our code. */
  private async codeIn(incoming: Incoming): Promise<string | undefined> {
    if (incoming.kind !== "message") return undefined;
    const { command, line = "" } = commandIn(incoming.text) ?? {};
    if (command === "wf") return /^pair(?!\S)/i.test(line) ? line.slice("pair".length) : undefined;
    if (command !== "start" || line === "") return undefined;
    return incoming.addressed || (await this.pairing.matches(line)) ? line : undefined;
  }

  private async reject(context: Context, text: string): Promise<void> {
    const { incoming, conversation, isAllowed } = context;
    if (incoming.notices) context.notify(text);
    else if (this.rebuffs.take(`${isAllowed} ${conversation}`, REBUFFS_PER_MINUTE)) await context.answer(text);
  }
}
