import type { Permission, PermissionChoice, PermissionScope } from "../../core/wait.js";

const en = {
  permissionAsked: (step?: string) => (step ? `“${step}” asks for permission` : "An agent asks for permission"),
  allowedForRun: ({ calls, only }: PermissionScope): string => {
    const covered = {
      shell: "every shell command",
      read: only ? `reading ${only}` : "reading the workspace's files",
      write: only ? `writing ${only}` : "writing the workspace's files",
      fetch: `fetching from ${only}`,
      tool: `every call of ${only}`,
      same: "this very request",
    };
    return `“Allow for this run” covers ${covered[calls]}.`;
  },
  onlyAdminsAllow: "No sandbox would hold this, so only an admin can allow it.",
  permissionClosed: (ending: PermissionChoice | Permission["status"], who: string): string =>
    ({
      allow: `Allowed by ${who}`,
      "allow-run": `Allowed for this run by ${who}`,
      deny: `Denied by ${who}`,
      expired: "Denied, as nobody answered in time",
    })[ending as string] ?? "No longer needed",
};

const zh: typeof en = {
  permissionAsked: (step) => (step ? `“${step}”请求授权` : "智能体请求授权"),
  allowedForRun: ({ calls, only }) => {
    const covered = {
      shell: "所有 shell 命令",
      read: only ? `读取 ${only}` : "读取工作区的文件",
      write: only ? `写入 ${only}` : "写入工作区的文件",
      fetch: `访问 ${only}`,
      tool: `对 ${only} 的所有调用`,
      same: "完全相同的请求",
    };
    return `“本次运行都允许”涵盖：${covered[calls]}。`;
  },
  onlyAdminsAllow: "没有沙箱约束这项操作，只有管理员可以允许。",
  permissionClosed: (ending, who) =>
    ({
      allow: `${who} 已允许`,
      "allow-run": `${who} 已允许，本次运行内有效`,
      deny: `${who} 未允许`,
      expired: "无人及时答复，视为不允许",
    })[ending as string] ?? "已不再需要",
};

export const PERMISSION_WORDS = { en, zh };
