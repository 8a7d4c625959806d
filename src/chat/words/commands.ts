const en = {
  seeList: "See the workflows with /wf list",
  unknownCommand: (typed: string, nearest?: string) =>
    `There is no command "${typed}". ${nearest ? `Did you mean /wf ${nearest}?` : "See /wf help"}`,
  usage: "Usage:",
  workflows: "Workflows",
  noWorkflows: "There is no workflow that you can start.",
  disabled: "disabled",
  needsSetUp: "needs set-up",
  broken: "has errors",
  listHint: "Start one with",
  noHits: "Nothing in the knowledge base matches.",
  helpTitle: "Cuegate runs saved workflows",
};

const zh: typeof en = {
  seeList: "发送 /wf list 查看可用的工作流。",
  unknownCommand: (typed, nearest) =>
    `没有“${typed}”这个命令。${nearest ? `你是想用 /wf ${nearest} 吗？` : "请查看 /wf help"}`,
  usage: "用法：",
  workflows: "工作流",
  noWorkflows: "没有你可以启动的工作流。",
  disabled: "已停用",
  needsSetUp: "尚需配置",
  broken: "有错误",
  listHint: "启动方法：",
  noHits: "知识库中没有匹配的内容。",
  helpTitle: "Cuegate 运行已保存的工作流",
};

export const COMMAND_WORDS = { en, zh };
