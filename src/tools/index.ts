import { readTool, searchTool } from "./knowledge-tools.js";
import { cancelTool, runTool, statusTool } from "./run-tools.js";
import type { Tool } from "./tool.js";
import { guideTool, listTool, validateTool } from "./workflow-tools.js";

/** What a model may do, in every host. None of them decides a gate, and none may be added that does. */
export const TOOLS: Tool[] = [listTool, guideTool, validateTool, runTool, statusTool, cancelTool, searchTool, readTool];
