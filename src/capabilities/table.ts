import type { BuiltIn } from "./built-in.js";
import { checkWorkflowDraft } from "./check-workflow-draft.js";
import { describeWorkflowFormat } from "./describe-workflow-format.js";
import { evaluateCondition } from "./evaluate-condition.js";
import { ingestToCollection } from "./ingest-to-collection.js";
import { saveWorkflowDraft } from "./save-workflow-draft.js";
import { searchCollection } from "./search-collection.js";
import { sendMessage } from "./send-message.js";
import { upsertContextCard } from "./upsert-context-card.js";

/** By the name that a step's `call` gives. */
export const BUILT_INS: Record<string, BuiltIn> = {
  ingest_to_collection: ingestToCollection,
  upsert_context_card: upsertContextCard,
  search_collection: searchCollection,
  send_message: sendMessage,
  evaluate_condition: evaluateCondition,
  describe_workflow_format: describeWorkflowFormat,
  check_workflow_draft: checkWorkflowDraft,
  save_workflow_draft: saveWorkflowDraft,
};
