import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { homePath, stampOf } from "../config/home.js";
import { writeAtomically } from "../system/write-atomically.js";

/**
 * V8's compiled form of a command, without which a short one takes half as long again. The build ships one, which
 * suits only the very Node that built it. For any other, the command's first use leaves one in the home, where
 * whoever can write is trusted with scripts already.
 */
export class CompiledCode {
  private readonly own: string;

  constructor(
    private readonly stem: string,
    command: string,
  ) {
    this.own = join(homePath(undefined, process.env), ".compiled", /^[a-z]+$/.test(command) ? command : "cuegate");
  }

  read(): Buffer {
    try {
      const saved = readFileSync(this.own);
      const heading = this.heading();
      if (saved.subarray(0, heading.length).equals(heading)) return saved.subarray(heading.length);
    } catch {
      // Most homes have none.
    }
    return readFileSync(`${this.stem}.cache`);
  }

  keep(code: Buffer): void {
    if (!existsSync(dirname(dirname(this.own)))) return;
    try {
      writeAtomically(this.own, Buffer.concat([this.heading(), code]));
    } catch {
      // The command has done its work. Without the file, the next one is only slower.
    }
  }

  /** V8 tells one source from another by its length alone. Its data has to begin at a multiple of eight bytes. */
  private heading(): Buffer {
    return Buffer.from(stampOf(`${this.stem}.cjs`).padEnd(64));
  }
}
