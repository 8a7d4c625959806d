const en = {
  editNotTaken: "Editing a message changes nothing here. Send the new text as a message of its own.",
  kindUnreadable:
    "Bots are not shown what is in this kind of message, such as a story or paid media. Send it as text or as a file.",
  partUnreadable: "⚠️ Bots are not shown stories, games or paid media, so that part was left out.",
  pasteCut:
    "Nothing was done: this text fills a whole message, and in this group I would not be sent the rest. Send it as a file, or in a private chat.",
  pasteMayBeCut: "⚠️ If that text went out as several messages, only the first reached me. Send long text as a file.",
  forwardUnused: "⚠️ Not used: the forwarded message. That command takes only what you type.",
  quoteUnused: (workflow: string) => `⚠️ Not used: the quoted message. ${workflow} has no input left for text.`,
};

const zh: typeof en = {
  editNotTaken: "编辑已发送的消息不会生效，请把新内容作为一条新消息发送。",
  kindUnreadable: "机器人看不到这类消息（如动态、付费媒体）的内容，请改用文字或文件发送。",
  partUnreadable: "⚠️ 机器人看不到动态、游戏或付费媒体，这部分已略过。",
  pasteCut: "未执行：这段文字占满了一条消息，而在这个群里我收不到后续部分。请以文件发送，或私聊发送。",
  pasteMayBeCut: "⚠️ 如果这段文字被拆成了多条消息，我只收到了第一条。长文本请以文件发送。",
  forwardUnused: "⚠️ 未使用：转发的消息。这条命令只接收你输入的文字。",
  quoteUnused: (workflow) => `⚠️ 未使用：引用的消息。${workflow} 没有可接收文字的输入了。`,
};

export const MESSAGE_KIND_WORDS = { en, zh };
