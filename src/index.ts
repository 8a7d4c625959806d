export type { Agent, Briefing, Conversation, Reply, Traits, Turn } from "./agent/agent-port.js";
export { createCuegate } from "./app/app.js";
export type { Cuegate, RunOrigin } from "./app/app-port.js";
export type { Options } from "./app/open-services.js";
export type { ToolConnection, ToolServer } from "./capabilities/tool-server-port.js";
export type { Span } from "./chat/markdown/span.js";
export type {
  Attachment,
  Button,
  Chat,
  Form,
  Incoming,
  Markup,
  Outgoing,
  Platform,
  Reaction,
  Sender,
} from "./chat/platform-port.js";
export { DeliveryError } from "./chat/platform-port.js";
export { SetupError } from "./config/home.js";
export type { Actor, Run } from "./core/state.js";
export type { Gate } from "./core/wait.js";
export type { Json, JsonObject } from "./definition/plan.js";
export type { Answer, Command, Refusal } from "./engine/command.js";
export type { StepView } from "./engine/engine-port.js";
export type { LoggedActivity } from "./operations/activity.js";
export { RefusedError } from "./operations/refused-error.js";
export type { CallerRunView as RunView, GateView, RunAction } from "./operations/run-view.js";
export type { Capability } from "./steps/capability-port.js";
export type { Log } from "./system/log.js";
