import { KeyedQueue } from "../../system/keyed-queue.js";

/**
 * Keeps a conversation's messages in order. A slow one, such as a voice note, steps aside: only its sender's later
 * messages wait for it.
 */
export class MessageOrder {
  private readonly conversations = new KeyedQueue();
  private readonly speakers = new KeyedQueue();

  run<Result>(
    { conversation, sender, isSlow }: { conversation: string; sender: string; isSlow: boolean },
    work: () => Promise<Result>,
  ): Promise<Result> {
    const speaker = `${conversation} ${sender}`;
    if (!isSlow && !this.speakers.isBusy(speaker)) return this.conversations.run(conversation, work);
    const earlierMessages = this.conversations.run(conversation, async () => {});
    return this.speakers.run(speaker, () => earlierMessages.then(work));
  }

  async drained(): Promise<void> {
    await Promise.all([this.conversations.drained(), this.speakers.drained()]);
  }
}
