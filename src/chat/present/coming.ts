import type { Notice } from "../../core/notice.js";
import type * as core from "../../core/state.js";
import type * as Wait from "../../core/wait.js";
import type { TextPart } from "../markdown/exact-text.js";

export type Snapshot = core.Snapshot & { withheld?: string };
export type Gate = Wait.Gate & {
  parts?: TextPart[];
  glob?: string;
  missing?: string;
  foreign?: string[];
  changed?: string[];
};
export type Observation = core.Observation & { exact?: boolean };
export type Ended = Extract<Notice, { kind: "ended" }> & {
  exact?: boolean;
  fullResult?: Snapshot;
  stop?: { feedback?: string };
};
