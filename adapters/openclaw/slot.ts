import { AsyncLocalStorage } from "node:async_hooks";
import { messageOf } from "../../src/system/log.js";
import type { Running } from "./service.js";

/** Channels come up before services do, so what arrives in between waits, though not for ever. */
const START_PATIENCE_MS = 60_000;

/** Holds the one running service of the process. */
export class Slot {
  running?: Running;
  private hasFailed = false;
  private attempt?: () => Promise<void>;
  private starting?: Promise<void>;
  private waiters: (() => void)[] = [];
  private expectedBy = Date.now() + START_PATIENCE_MS;

  /** A start that fails is reported, and is tried again by the next command. */
  start(open: () => Promise<Running>, report: (failure: string) => void): Promise<void> {
    this.attempt = AsyncLocalStorage.bind(async () => {
      try {
        this.running = await open();
      } catch (error) {
        this.hasFailed = true;
        report(messageOf(error));
      }
      this.starting = undefined;
      for (const wake of this.waiters.splice(0)) wake();
    });
    return this.retry();
  }

  async retry(): Promise<void> {
    if (!this.running) this.starting ??= this.attempt?.();
    await this.starting;
  }

  /** The service, once it has had its chance to start. */
  async whenStarted(): Promise<Running | undefined> {
    const left = this.expectedBy - Date.now();
    if (!this.running && !this.hasFailed && left > 0) {
      await new Promise<void>((resolve) => {
        this.waiters.push(resolve);
        setTimeout(resolve, left).unref();
      });
    }
    return this.running;
  }

  async stop(): Promise<void> {
    this.attempt = undefined;
    await this.starting;
    // It stays in place meanwhile, so that steps that are finishing may still use their tools.
    await this.running?.close().finally(() => {
      this.running = undefined;
    });
    this.hasFailed = false;
    this.expectedBy = Date.now() + START_PATIENCE_MS;
  }
}

/** The host loads several copies of this module, starts the service in one, and calls tools and hooks in any. */
export function sharedSlot(): Slot {
  const shared = globalThis as Record<symbol, Slot | undefined>;
  const key = Symbol.for("cuegate.openclaw");
  shared[key] ??= new Slot();
  return shared[key];
}
