import { renameContract } from "./rename-contract.js";

renameContract(() => ({}));
