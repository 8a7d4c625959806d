import { chatContract } from "../chat/contract.js";
import { slackAdapter } from "./adapter.js";

chatContract("Slack", slackAdapter);
