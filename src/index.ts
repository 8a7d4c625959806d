export { createCuegate, RefusedError } from "./app.js";
export type { Cuegate } from "./app-port.js";
export type {
  Attachment,
  Button,
  Chat,
  Form,
  Incoming,
  Outgoing,
  Platform,
  Reaction,
  Sender,
} from "./chat/platform-port.js";
export { DeliveryError } from "./chat/platform-port.js";
export { SetupError } from "./config/home.js";
export type { Actor, Gate, Run } from "./core/state.js";
export type { Json, JsonObject } from "./definition/plan.js";
export type { Answer, Command, Refusal } from "./engine/command.js";
export type { RunView, StepView } from "./engine/engine-port.js";
export type { Options } from "./open-services.js";
export type { Agent, Briefing, Conversation, Reply, Traits, Turn } from "./steps/agent/agent-port.js";
export type { Capability } from "./steps/capability-port.js";
export type { Log } from "./system/log.js";
