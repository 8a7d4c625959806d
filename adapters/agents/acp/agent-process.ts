import { Writable } from "node:stream";
import { ReadableStream } from "node:stream/web";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type ClientConnection,
  client,
  type InitializeRequest,
  type InitializeResponse,
  MessageTooLargeError,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionUpdate,
} from "@agentclientprotocol/sdk";
import type { Json } from "../../../src/definition/plan.js";
import { asText, dig } from "../../../src/definition/render.js";
import { FinalFault } from "../../../src/steps/agent/agent-fault.js";
import { messageOf } from "../../../src/system/log.js";
import { shorten } from "../../../src/system/shorten.js";
import { IDENTITY } from "../identity.js";
import type { Program } from "../program.js";

const AUTH_REQUIRED = -32000;
const KEY_TROUBLE = /\b401\b|api.?key|authenticat|unauthorized/i;
/** How long the exit status may follow the end of the output. */
const EXIT_WAIT_MS = 1000;

export interface Listener {
  onUpdate(update: SessionUpdate): void;
  onPermission(request: RequestPermissionRequest): Promise<RequestPermissionResponse>;
}

/** One running ACP agent, and the sessions that listen to it. */
export class AgentProcess {
  readonly listeners = new Map<string, Listener>();
  readonly connection: ClientConnection;
  readonly ready: Promise<InitializeResponse>;
  /** Set once `ready` has resolved. */
  about?: InitializeResponse;

  constructor(
    readonly name: string,
    private readonly program: Program,
  ) {
    this.connection = client({ name: "cuegate" })
      .onNotification("session/update", ({ params }) => this.listeners.get(params.sessionId)?.onUpdate(params.update))
      .onRequest(
        "session/request_permission",
        ({ params }) =>
          this.listeners.get(params.sessionId)?.onPermission(params) ?? { outcome: { outcome: "cancelled" } },
      )
      .connect(ndJsonStream(Writable.toWeb(program.stdin), ReadableStream.from(program.stdout)));
    program.ended.then(() => this.connection.close());
    // Without `notices`, Codex mixes its warnings into the answer.
    const hello: InitializeRequest = {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo: IDENTITY,
      clientCapabilities: { session: { notices: {} } },
    };
    this.ready = this.call(this.connection.agent.request("initialize", hello)).then((about) => {
      if (about.protocolVersion !== PROTOCOL_VERSION) {
        throw new FinalFault(
          `the agent "${name}" speaks ACP ${about.protocolVersion}, not ${PROTOCOL_VERSION}. Install another version of it.`,
        );
      }
      this.about = about;
      return about;
    });
  }

  get isAlive(): boolean {
    return !this.connection.signal.aborted;
  }

  is(product: "claude" | "codex" | "hermes" | "opencode"): boolean {
    return this.about?.agentInfo?.name.toLowerCase().includes(product) ?? false;
  }

  /** Waits for a request, and words its failure as a cause and a fix. */
  async call<T>(request: Promise<T>): Promise<T> {
    try {
      return await request;
    } catch (error) {
      if (error instanceof RequestError) {
        const data = error.data as Json;
        const detail = asText(dig(data, ["details"]) ?? dig(data, ["message"]));
        throw this.failure(
          error.message.includes(detail) ? error.message : `${error.message}: ${detail}`,
          error.code === AUTH_REQUIRED,
        );
      }
      const ending = await Promise.race([this.program.ended, sleep(EXIT_WAIT_MS, undefined, { ref: false })]);
      await this.stop();
      if (ending?.startFault) throw ending.startFault;
      const fix = `Run the command in agents.${this.name}.acp by hand to see that it works and speaks ACP.`;
      const cause = error instanceof MessageTooLargeError ? error.message : (ending?.summary ?? messageOf(error));
      throw new Error(`the agent "${this.name}" stopped before it answered: ${cause}\n${fix}`);
    }
  }

  failure(message: string, needsLogin = false): Error {
    const cause = `the agent "${this.name}" failed: ${shorten(message.trim().replace(/\.$/, ""), 1000)}.`;
    return needsLogin || KEY_TROUBLE.test(message)
      ? new FinalFault(
          `${cause} Log in with its own command, or set its key under agents.${this.name}.env in cuegate.yaml.`,
        )
      : new Error(`${cause} Check its own settings and model, then resume the run.`);
  }

  stop(): Promise<void> {
    this.connection.close();
    return this.program.stop();
  }
}
