import type { Database, SqlValue } from "./database.js";

/** Stands for "no limit" in both dialects. */
export const ALL_ROWS = 2 ** 31 - 1;

/** Joins the conditions whose value is given. A list fills as many `?` as it has elements. */
export function where(
  conditions: Record<string, SqlValue | SqlValue[] | undefined>,
): [sql: string, values: SqlValue[]] {
  const given = Object.entries(conditions).flatMap(([text, value]) => (value === undefined ? [] : [{ text, value }]));
  if (given.length === 0) return ["", []];
  return [`WHERE ${given.map(({ text }) => text).join(" AND ")}`, given.flatMap(({ value }) => value)];
}

/** The texts of a bound JSON list, for `IN`. One statement serves lists of any length. */
export const LIST: Record<Database["dialect"], string> = {
  sqlite: "(SELECT value FROM json_each(?))",
  postgres: "(SELECT json_array_elements_text(CAST(? AS JSON)))",
};
