const en = {
  button: {
    approve: "Approve",
    revise: "Revise",
    reject: "Reject",
    cancel: "Cancel",
    resume: "Resume",
    resend: "Resend",
    allow: "Allow",
    allowForRun: "Allow for this run",
    deny: "Deny",
  },
};

const zh: typeof en = {
  button: {
    approve: "批准",
    revise: "修改",
    reject: "拒绝",
    cancel: "取消",
    resume: "继续",
    resend: "重发",
    allow: "允许",
    allowForRun: "本次运行都允许",
    deny: "不允许",
  },
};

export const BUTTON_WORDS = { en, zh };
