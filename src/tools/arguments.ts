import * as z from "zod/mini";

const described = <Schema extends z.ZodMiniType>(schema: Schema, description: string): Schema =>
  schema.check(z.describe(description));

export const requiredText = (description: string): z.ZodMiniString<string> =>
  described(z.string().check(z.trim(), z.minLength(1)), description);

export const optionalText = (description: string): z.ZodMiniOptional<z.ZodMiniString<string>> =>
  described(z.optional(z.string()), description);

export function withDefault<Schema extends z.ZodMiniType>(
  schema: Schema,
  value: z.core.util.NoUndefined<z.output<Schema>>,
  description: string,
): z.ZodMiniDefault<Schema> {
  return described(z._default(schema, value), description);
}

export const offsetArgument = withDefault(
  z.int().check(z.gte(0)),
  0,
  "Where to read from: the nextOffset of the last answer",
);
