import type { RecordWrite } from "../../core/task.js";
import type { Gate } from "../../core/wait.js";
import { bindAnswers } from "../../definition/answers.js";
import type { Field, Json, JsonObject } from "../../definition/plan.js";
import { asText } from "../../definition/render.js";
import { unreadableTimes } from "../../engine/answer-values.js";
import { RecordSpace } from "../../engine/record-space.js";
import { fieldsOf } from "../../operations/run-view.js";
import { namedApart } from "../intake/attachments.js";
import type { Context } from "../intake/context.js";
import type { Files } from "../intake/questions.js";
import { type AnswerSubject, ownerOf, subjectOf } from "./subject.js";

interface Progress {
  /** Only what differs from what the card offers. */
  values: JsonObject;
  /** The fields that the person has been through since they last pressed the card's button. */
  settled: string[];
  /** They have been shown all their answers, so nothing is sent until they say so. */
  isReviewing?: boolean;
  /** The topic of the message that has their buttons. */
  sheet?: string;
}

const DRAFTS = new RecordSpace<Progress>("chat-answers");
/** Apart from the drafts, which are written at every tap. */
const FILES = new RecordSpace<{ field: string; name: string; base64: string }[]>("chat-answer-files");

/** What one person has filled in so far, for one round of one ask or gate. It is stored, so it outlasts a restart. */
export class Draft {
  readonly fields: Field[];
  /** The fields for which this event brought a wrong value. */
  readonly mistakes: Field[] = [];
  private readonly key: string;
  private newFiles: { field: string; name: string; base64: string }[] | undefined;
  progress: Progress = { values: {}, settled: [] };

  constructor(
    private readonly context: Context,
    readonly gate: Gate,
    /** The operator has set aside the gate's approvers, for this one command. */
    readonly isOverride: boolean,
  ) {
    this.fields = fieldsOf(gate);
    this.key = `${gate.token} ${context.sender.id}`;
  }

  async load(): Promise<void> {
    this.progress = (await this.context.services.operations.records.get(DRAFTS, this.key)) ?? this.progress;
  }

  /** Keeps the values, and offers every field again. */
  beginAgain(): void {
    this.progress = { ...this.progress, settled: [], isReviewing: undefined };
  }

  subject(places: Pick<AnswerSubject, "field" | "option"> = {}): string {
    return subjectOf({ token: this.gate.token, owner: ownerOf(this.context.sender.id), ...places });
  }

  readonly valueFor = ({ name, default: offered }: Field): Json | undefined =>
    Object.hasOwn(this.progress.values, name) ? this.progress.values[name] : offered;

  readonly isSettled = ({ name }: Field): boolean => this.progress.settled.includes(name);

  readonly isLacking = (field: Field): boolean =>
    field.required && ["", "[]"].includes(asText(this.valueFor(field) ?? ""));

  /** Takes a value if it is right for its field, and otherwise notes the mistake. */
  give(field: Field, given: Json | undefined): void {
    const { values, problems } = bindAnswers([field], { [field.name]: given });
    this.progress.settled = this.progress.settled.filter((name) => name !== field.name);
    if (problems.length > 0 || unreadableTimes([field], values).length > 0) {
      this.mistakes.push(field);
      return;
    }
    this.set(field, values[field.name]);
    this.progress.settled.push(field.name);
  }

  /** A value that was offered has had its secrets blanked, so it is never sent back. */
  set({ name, default: offered }: Field, value: Json | undefined): void {
    const { [name]: _, ...others } = this.progress.values;
    const isAsOffered = value === undefined || (offered !== undefined && asText(value) === asText(offered));
    this.progress.values = isAsOffered ? others : { ...others, [name]: value };
  }

  async attach(field: Field, { name, bytes }: Files[number]): Promise<void> {
    const others = (await this.heldFiles()).filter((file) => file.field !== field.name);
    this.newFiles = [...others, { field: field.name, name, base64: Buffer.from(bytes).toString("base64") }];
    this.give(field, name);
  }

  /** As the command takes them. */
  async answers(): Promise<{ values: JsonObject; attachments: Files }> {
    const held = (await this.heldFiles()).filter(({ field, name }) => this.progress.values[field] === name);
    const attachments = namedApart(held.map(({ name, base64 }) => ({ name, bytes: Buffer.from(base64, "base64") })));
    const names = held.map(({ field }, index) => [field, attachments[index]?.name]);
    return { values: { ...this.progress.values, ...Object.fromEntries(names) }, attachments };
  }

  /** Adds it to the event's commit. */
  keep(): void {
    const { expiresAt } = this.gate;
    this.context.records.push(DRAFTS.put(this.key, this.progress, expiresAt));
    if (this.newFiles) this.context.records.push(FILES.put(this.key, this.newFiles, expiresAt));
  }

  removal(): RecordWrite[] {
    return [DRAFTS.remove(this.key), FILES.remove(this.key)];
  }

  private async heldFiles(): Promise<NonNullable<Draft["newFiles"]>> {
    return this.newFiles ?? (await this.context.services.operations.records.get(FILES, this.key)) ?? [];
  }
}
