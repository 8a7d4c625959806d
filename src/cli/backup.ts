import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { SetupError } from "../config/home.js";
import { EXIT, remark } from "./output.js";
import type { CliServices } from "./with-services.js";

export async function backUp({ operator }: CliServices, written: string): Promise<number> {
  const file = resolve(written);
  if (existsSync(file))
    throw new SetupError(`${file} already exists, and a backup never overwrites. Choose another name.`);
  if (!existsSync(dirname(file))) throw new SetupError(`There is no folder ${dirname(file)}.`);
  await operator.admin.backUp(file);
  remark(`Wrote ${file}. Workflows, the config and workspaces are ordinary files, and are not in it.`);
  return EXIT.done;
}
