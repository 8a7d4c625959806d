import type { Permission } from "../../core/wait.js";

const en = {
  permissionAsked: (step: string) => `The agent of ${step} asks for permission`,
  permissionClosed: (ending: "allow" | "deny" | Permission["status"], who: string): string => {
    if (ending === "allow" || ending === "deny") return `${ending === "allow" ? "Allowed" : "Denied"} by ${who}`;
    return ending === "expired" ? "Denied, as nobody answered in time" : "No longer needed";
  },
};

const zh: typeof en = {
  permissionAsked: (step) => `${step} 的智能体请求授权`,
  permissionClosed: (ending, who) => {
    if (ending === "allow" || ending === "deny") return `${who} ${ending === "allow" ? "已允许" : "未允许"}`;
    return ending === "expired" ? "无人及时答复，视为不允许" : "已不再需要";
  },
};

export const PERMISSION_WORDS = { en, zh };
