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
    edit: "Edit",
    answer: "Answer",
    next: "Next",
    submit: "Send",
    confirm: "Confirm",
    change: "Change",
    skip: "Skip",
    useAsRevision: "Send as the revision",
    useAsEdit: "Use as the new text",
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
    edit: "编辑",
    answer: "回答",
    next: "下一步",
    submit: "提交",
    confirm: "确认",
    change: "更改",
    skip: "跳过",
    useAsRevision: "作为修改意见发送",
    useAsEdit: "用作新的内容",
  },
};

export const BUTTON_WORDS = { en, zh };
