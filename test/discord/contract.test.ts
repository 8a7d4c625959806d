import { chatContract } from "../chat/contract.js";
import { discordAdapter } from "./adapter.js";

chatContract("Discord", discordAdapter);
