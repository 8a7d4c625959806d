/** One result of checking a set-up, as `cuegate doctor` prints it. */
export interface Finding {
  level: "ok" | "warning" | "error";
  message: string;
  fix?: string;
}
