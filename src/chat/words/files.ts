import { count } from "./count.js";

const en = {
  attachedWhole: "The whole text is in the attached file.",
  onlyTheStart: "This is only the start.",
  attachedExact: "This chat cannot show it exactly. Read the attached file.",
  notExact: "This chat cannot show it exactly.",
  fileWithheld: (name: string) => `${name} is withheld: it holds a secret, and blanking that would break the file.`,
  fileNotSent: (name: string, size: string) => `${name} (${size}) could not be sent here.`,
  fileTooLarge: (name: string, size: string, limit: string) =>
    `${name} (${size}) is over this chat's limit of ${limit}.`,
  findAt: "Find it at",
  findWith: "Read it with",
  filesLeft: (files: number) => `${count(files, "more file")} in`,
  files: (files: number) => count(files, "file"),
};

const zh: typeof en = {
  attachedWhole: "完整内容见附件。",
  onlyTheStart: "以上只是开头部分。",
  attachedExact: "此聊天无法原样显示这段内容，请查看附件。",
  notExact: "此聊天无法原样显示这段内容。",
  fileWithheld: (name) => `${name} 未发送：其中含有密钥，抹去会损坏文件。`,
  fileNotSent: (name, size) => `${name}（${size}）无法在这里发送。`,
  fileTooLarge: (name, size, limit) => `${name}（${size}）超过了此聊天 ${limit} 的上限。`,
  findAt: "文件位于",
  findWith: "查看方法：",
  filesLeft: (files) => `另有 ${files} 个文件位于`,
  files: (files) => `${files} 个文件`,
};

export const FILE_WORDS = { en, zh };
