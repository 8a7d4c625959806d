import type { Diagnostic } from "../definition/catalog-port.js";
import type { Refusal } from "../engine/command.js";

/** With nothing, every file in the home's `tests/`. */
export interface TestRequest {
  files?: string[];
  /** Only this workflow's files; and with `source`, against that text in place of its saved file. */
  workflow?: string;
  source?: string;
}

export interface CaseReport {
  name: string;
  line: number;
  passed: boolean;
  failures: string[];
  /** The steps as they ran, and then how the run ended. */
  path: string[];
  /** The same, beside what was expected. */
  rows: { taken: string; expected: string; isWrong: boolean }[];
}

export interface FileReport {
  file: string;
  workflow?: string;
  /** A file with an error has not passed, whatever its cases say. */
  diagnostics: Diagnostic[];
  cases: CaseReport[];
}

export interface WorkflowTests {
  test(request: TestRequest): Promise<FileReport[]>;
  /** The text of a test file that replays a run that has ended. */
  caseFrom(run: string): Promise<{ text: string } | Refusal>;
}
