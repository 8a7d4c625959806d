import { agentRules } from "./kinds/agent.js";
import { askRules } from "./kinds/ask.js";
import { childRules } from "./kinds/child.js";
import { gateRules } from "./kinds/gate.js";
import { mapRules } from "./kinds/map.js";
import { repeatRules } from "./kinds/repeat.js";
import { switchRules } from "./kinds/switch.js";
import { eventWaitRules, timeWaitRules, waitRules } from "./kinds/wait.js";
import { workRules } from "./kinds/work.js";
import type { Rules } from "./rules-port.js";
import { gateWaitRules } from "./waits/gate.js";
import { permissionRules } from "./waits/permission.js";
import { questionRules } from "./waits/question.js";
import { retryRules } from "./waits/retry.js";

export const RULES: Rules = {
  steps: {
    agent: agentRules,
    script: workRules,
    capability: workRules,
    map: mapRules,
    switch: switchRules,
    gate: gateRules,
    ask: askRules,
    wait: waitRules,
    repeat: repeatRules,
    workflow: childRules,
  },
  waits: {
    gate: gateWaitRules,
    permission: permissionRules,
    question: questionRules,
    time: timeWaitRules,
    event: eventWaitRules,
    retry: retryRules,
    // The step's own task queues for the slot, and ends this wait.
    slot: { parks: false },
  },
};
