import { BUILT_INS } from "../capabilities/table.js";
import { refuse, unknownRun } from "../engine/refusal.js";
import type { WorkflowTests } from "../operations/tests-port.js";
import { caseFromRun } from "../rehearsal/case-from-run.js";
import { runTests, type TestBench } from "../rehearsal/run-tests.js";
import type { Services } from "./services-port.js";

const REPLAYABLE = ["done", "partial-failed", "rejected", "expired"];

export function openTests(services: Services, parts: Pick<TestBench, "preview" | "openScratch">): WorkflowTests {
  const { store, catalog } = services;
  return {
    test: (request) => runTests({ ...parts, config: services.config, catalog, capabilities: BUILT_INS }, request),
    async caseFrom(id) {
      const stored = await store.load(id);
      if (!stored) return unknownRun(id);
      const { status } = stored.run;
      if (!REPLAYABLE.includes(status))
        return refuse("not-resumable", `${id} is ${status}. A case needs a run that came to its own end.`);
      return { text: caseFromRun(stored, await store.attempts(id), await store.gates({ run: id })) };
    },
  };
}
