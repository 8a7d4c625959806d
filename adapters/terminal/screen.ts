import { clearScreenDown, createInterface, type Interface, moveCursor } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";

export interface Streams {
  input: Readable & { isTTY?: boolean };
  output: Writable & { isTTY?: boolean; columns?: number; rows?: number };
}

const PROMPT = "› ";

const widestOf = (row: string): number => row.replace(/[^ -~]/g, "  ").length;

/** Prints blocks of text above the line that is being typed. On a terminal it can redraw the last one. */
export class Screen {
  readonly lines: Interface;
  readonly isLive: boolean;
  private readonly hasColour: boolean;
  /** The last block, while nothing has been printed or entered below it. */
  private last?: { id: string; rows: number; surroundings: string };
  private isPrompting = false;
  private isClosed = false;

  constructor(private readonly streams: Streams) {
    const { input, output } = streams;
    this.isLive = Boolean(input.isTTY && output.isTTY) && process.env.TERM !== "dumb";
    this.hasColour = Boolean(output.isTTY) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
    this.lines = createInterface({
      input,
      output: this.isLive ? output : undefined,
      terminal: this.isLive,
      prompt: PROMPT,
      historySize: 200,
    });
    this.lines.on("line", () => {
      this.last = undefined;
      if (this.isLive) output.write("\n");
      this.prompt();
    });
    this.lines.on("close", () => {
      this.clear(0);
      this.isClosed = true;
    });
  }

  /** Whether printing under this id would replace the block that has it. */
  canRedraw(id: string): boolean {
    return this.last?.id === id && this.last.surroundings === this.surroundings();
  }

  /** The last rows of a plain text, wrapped so that they can be redrawn. */
  steadyEndOf(text: string): string[] {
    const { columns = 80, rows: height = 24 } = this.streams.output;
    const rows = [""];
    for (const character of text.slice(-columns * height)) {
      const row = rows.pop() ?? "";
      if (character === "\n") rows.push(row, "");
      else if (widestOf(row + character) < columns) rows.push(row + character);
      else rows.push(row, character);
    }
    return rows.slice(-Math.max(1, height - 6));
  }

  print(text: string, id = ""): void {
    const { output } = this.streams;
    this.clear(this.canRedraw(id) ? (this.last?.rows ?? 0) : 0);
    const bare = stripVTControlCharacters(text);
    output.write(`${this.hasColour ? text : bare}\n\n`);
    const rows = bare.split("\n");
    // Terminals disagree on the width of symbols, so only a block that surely has not wrapped or scrolled is redrawn.
    const isNarrow = (row: string): boolean => widestOf(row) < (output.columns ?? 0);
    const isSteady = id !== "" && this.isLive && rows.length + 3 < (output.rows ?? 0) && rows.every(isNarrow);
    this.last = isSteady ? { id, rows: rows.length + 1, surroundings: this.surroundings() } : undefined;
    this.prompt();
  }

  /** A line of the log or a new width moves the block, and redrawing would then erase something else. */
  private surroundings(): string {
    return `${process.stderr.bytesWritten} ${this.streams.output.columns}`;
  }

  private prompt(): void {
    if (!this.isLive || this.isClosed) return;
    // Readline would go back up by the rows that a long line took before it was cleared.
    if (!this.isPrompting) Object.assign(this.lines, { prevRows: 0 });
    this.isPrompting = true;
    this.lines.prompt(true);
  }

  private clear(rowsAbove: number): void {
    const { output } = this.streams;
    if (!this.isLive) return;
    const typed = this.isPrompting ? this.lines.getCursorPos().rows : 0;
    this.isPrompting = false;
    output.write("\r");
    moveCursor(output, 0, -(typed + rowsAbove));
    clearScreenDown(output);
  }
}
