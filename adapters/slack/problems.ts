import type { Cuegate } from "../../src/app/app-port.js";
import { ALERTS, clearAlert, raiseAlert } from "../../src/triggers/alerts.js";
import type { SetUpProblem } from "./failures.js";
import { wordsIn } from "./words.js";

const HEADLINE = { en: wordsIn("en").needsAttention, zh: wordsIn("zh").needsAttention };

/** Tells the log and the admins what is wrong with the Slack app, once until it has been mended. */
export class Problems {
  private readonly reported = new Set<string>();

  constructor(private readonly app: Cuegate) {}

  readonly report = ({ subject, message, fix }: SetUpProblem): void => {
    if (this.reported.has(subject)) return;
    this.reported.add(subject);
    const { app } = this;
    app.log.error({}, `${message} ${fix}`);
    raiseAlert(app, { subject, headline: HEADLINE, cause: `${message}\n${fix}` })
      .then((writes) => app.operations.commit(writes))
      .catch((error) => app.log.error({ error }, "The admins could not be told of a problem with Slack"));
  };

  /** The bot is connected, so every problem but these is over. */
  async keepOnly(standing: SetUpProblem[]): Promise<void> {
    const { operations } = this.app;
    const isOver = (subject: string): boolean =>
      subject.startsWith("slack ") && !standing.some((one) => one.subject === subject);
    for (const subject of [...this.reported].filter(isOver)) this.reported.delete(subject);
    const over = (await operations.records.list(ALERTS)).map(({ key }) => key).filter(isOver);
    if (over.length > 0) await operations.commit({ records: over.map(clearAlert) });
  }
}
