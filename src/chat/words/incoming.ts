const en = {
  tooLong: "That message is over the limit of 1 MiB.",
  notUnderstood: "That starts nothing. See the workflows with /wf list, or all commands with /wf help",
  notAReply: "That starts nothing. To answer my question, reply to its message. For the commands, see /wf help",
  attachmentsUnused: (names: string, workflow: string) =>
    `⚠️ Not used: ${names}. ${workflow} has no input left for a file.`,
  attachmentsNotFeedback: (names: string) => `⚠️ Not used: ${names}. Feedback can only be text.`,
  attachmentTooLarge: (name: string) => `"${name}" is over the limit of 25 MiB for an attachment.`,
  attachmentFailed: (name: string, why: string) => `"${name}" could not be downloaded (${why}). Send it again.`,
  voiceNotSetUp:
    "This bot cannot listen to voice notes yet, so please type it. Whoever runs it can add transcribe: { model: whisper-1 } to cuegate.yaml.",
  voiceFailed: (why: string) => `The voice note could not be turned into text. ${why}`,
  voiceEmpty: "No words could be heard in the voice note. Record it again, or type it.",
};

const zh: typeof en = {
  tooLong: "这条消息超过了 1 MiB 的上限。",
  notUnderstood: "这条消息不会启动任何工作流。发送 /wf list 查看工作流，或 /wf help 查看全部命令。",
  notAReply: "这条消息不会启动任何工作流。要回答我的问题，请直接回复那条消息。命令见 /wf help",
  attachmentsUnused: (names, workflow) => `⚠️ 未使用：${names}。${workflow} 没有可接收文件的输入了。`,
  attachmentsNotFeedback: (names) => `⚠️ 未使用：${names}。反馈只能是文字。`,
  attachmentTooLarge: (name) => `“${name}”超过了附件 25 MiB 的上限。`,
  attachmentFailed: (name, why) => `无法下载“${name}”（${why}），请重新发送。`,
  voiceNotSetUp: "机器人还不能听语音，请改用文字。管理者可在 cuegate.yaml 中加入 transcribe: { model: whisper-1 }。",
  voiceFailed: (why) => `无法把语音转成文字。${why}`,
  voiceEmpty: "语音里没有听到内容，请重新录制或改用文字。",
};

export const INCOMING_WORDS = { en, zh };
