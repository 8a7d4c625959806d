const en = {
  bound: (workflow: string) => `Every message here now goes to ${workflow}, until /wf unbind`,
  unbound: (workflow: string) => `Messages here no longer go to ${workflow}. Its history is kept.`,
  onlyReplies: "Unless I am an admin of this group, I hear only replies to my own messages here.",
  notBound: "No workflow is bound here. Bind one with /wf bind NAME",
  wasReset: (workflow: string) => `${workflow} has forgotten this conversation.`,
  stillAnswering: (run: string) => `${run} is still answering. Wait for it or cancel it, then reset.`,
};

const zh: typeof en = {
  bound: (workflow) => `这里的每条消息现在都会交给 ${workflow}。发送 /wf unbind 可解除绑定。`,
  unbound: (workflow) => `这里的消息不再交给 ${workflow}，历史记录仍会保留。`,
  onlyReplies: "除非我是这个群的管理员，否则在这里只能收到对我的消息的回复。",
  notBound: "这里没有绑定工作流。绑定方法：/wf bind NAME",
  wasReset: (workflow) => `已清除 ${workflow} 在这个对话中的历史记录。`,
  stillAnswering: (run) => `${run} 还在回答。请等它结束或将其取消，然后再重置。`,
};

export const SESSION_WORDS = { en, zh };
