import type { BuiltIn } from "./built-in.js";
import { callTool } from "./call-tool.js";
import { checkWorkflowDraft } from "./check-workflow-draft.js";
import { commitChanges } from "./commit-changes.js";
import { describeWorkflowFormat } from "./describe-workflow-format.js";
import { diffChanges } from "./diff-changes.js";
import { evaluateCondition } from "./evaluate-condition.js";
import { filterNew } from "./filter-new.js";
import { httpRequest } from "./http-request.js";
import { ingestToCollection } from "./ingest-to-collection.js";
import { readDocument } from "./read-document.js";
import { readFeed } from "./read-feed.js";
import { runSetup } from "./run-setup.js";
import { runTests } from "./run-tests.js";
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
  http_request: httpRequest,
  call_tool: callTool,
  read_feed: readFeed,
  read_document: readDocument,
  filter_new: filterNew,
  run_setup: runSetup,
  run_tests: runTests,
  diff_changes: diffChanges,
  commit_changes: commitChanges,
  describe_workflow_format: describeWorkflowFormat,
  check_workflow_draft: checkWorkflowDraft,
  save_workflow_draft: saveWorkflowDraft,
};
