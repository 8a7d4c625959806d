import { chatContract } from "../chat/contract.js";
import { terminalAdapter } from "./adapter.js";

chatContract("a terminal", terminalAdapter);
