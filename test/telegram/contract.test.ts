import { chatContract } from "../chat/contract.js";
import { telegramAdapter } from "./adapter.js";

chatContract("Telegram", telegramAdapter);
