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
  greeting: (name: string) => `Hello${name && `, ${name}`}. I run your saved workflows.`,
  tapToStart: "Tap one to start it, and I will ask for what it needs.",
  seeHelp: "For everything else, see /wf help",
  moreCommands: "More:",
  helpForOne: "To learn about one of them, or about a workflow:",
  switchIsForAdmins: "Only an admin may switch a workflow on or off.",
  switchedOn: (workflow: string) => `${workflow} is switched on.`,
  switchedOff: (workflow: string) => `${workflow} is switched off. Nothing starts it, and runs under way go on.`,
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
  greeting: (name) => `你好${name && `，${name}`}。我可以运行已保存的工作流。`,
  tapToStart: "点击其中一个即可启动，需要的内容我会问你。",
  seeHelp: "其他用法见 /wf help",
  moreCommands: "更多命令：",
  helpForOne: "查看某个命令或工作流的说明：",
  switchIsForAdmins: "只有管理员可以启用或停用工作流。",
  switchedOn: (workflow) => `已启用 ${workflow}。`,
  switchedOff: (workflow) => `已停用 ${workflow}。它不会再被启动，进行中的运行不受影响。`,
};

export const COMMAND_WORDS = { en, zh };
