import type { OfficePackage } from "./office-package.js";

type WriteNumber = (value: number) => string;

const DAY_SECONDS = 86_400;
/** The number of 1970-01-01 in each of Excel's two calendars. */
const UNIX_EPOCH = { from1900: 25_569, from1904: 24_107 };
const LAST_DAY = 2_958_466;

/** The built-in formats that change what a number means. Those from 27 on are East Asian. */
function builtInFormat(id: number): string {
  if (id === 9 || id === 10) return "0%";
  if (id === 46) return "[h]";
  if ([18, 19, 20, 21, 32, 33, 45, 47].includes(id)) return "h";
  return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? "d" : "";
}

/** How to write a number, for each cell style. Dates are ISO whatever their format, and nothing is rounded for show. */
export async function numberWriters(
  office: OfficePackage,
  part: string | undefined,
  countsFrom1904: boolean,
): Promise<WriteNumber[]> {
  const custom = new Map<string, string>();
  const writers: WriteNumber[] = [];
  let isCellStyle = false;
  if (!part) return [plain];
  await office.read(part, {
    open(tag, { numFmtId: id = "0", formatCode = "" }) {
      if (tag === "numFmt") custom.set(id, formatCode);
      else if (tag === "cellXfs") isCellStyle = true;
      else if (tag === "xf" && isCellStyle) {
        writers.push(writerFor(custom.get(id) ?? builtInFormat(Number(id)), countsFrom1904));
      }
    },
    close(tag) {
      if (tag === "cellXfs") isCellStyle = false;
    },
  });
  return writers;
}

function writerFor(format: string, countsFrom1904: boolean): WriteNumber {
  if (/\[(h+|m+|s+)\]/i.test(format)) return duration;
  // Quoted and escaped text, colours and currencies hold letters that are no codes.
  const codes = format.replace(/"[^"]*"|[\\_*].|\[[^\]]*\]/g, "");
  const isTime = /[hs]/i.test(codes);
  if (/[yd]/i.test(codes) || (/m/i.test(codes) && !isTime)) return (value) => date(value, countsFrom1904);
  if (isTime) return (value) => (value < 1 ? duration(value) : date(value, countsFrom1904));
  if (codes.includes("%")) return (value) => `${plain(value * 100)}%`;
  // Postal codes and account numbers keep their zeros.
  if (/^00+$/.test(codes))
    return (value) => plain(value).replace(/^\d+$/, (digits) => digits.padStart(codes.length, "0"));
  return plain;
}

/** Excel shows 15 digits, which hides the error of binary fractions. */
function plain(value: number): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
}

function date(days: number, countsFrom1904: boolean): string {
  if (!(days >= 0 && days < LAST_DAY)) return plain(days);
  // Excel counts a 29 February 1900, which never was.
  const epoch = countsFrom1904 ? UNIX_EPOCH.from1904 : UNIX_EPOCH.from1900 - (days < 60 ? 1 : 0);
  const iso = new Date(Math.round((days - epoch) * DAY_SECONDS) * 1000).toISOString();
  return iso.slice(0, 19).replace("T00:00:00", "").replace("T", " ");
}

function duration(days: number): string {
  const seconds = Math.round(Math.abs(days) * DAY_SECONDS);
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60];
  return (days < 0 ? "-" : "") + parts.map((part) => String(Math.floor(part)).padStart(2, "0")).join(":");
}
