import { briefingFor } from "../authoring/guide.js";
import type { BuiltIn } from "./built-in.js";

export const describeWorkflowFormat: BuiltIn = {
  required: [],
  outputs: {},
  isIdempotent: true,
  run: async ({ services, run }) => ({ result: briefingFor(services, run) }),
};
