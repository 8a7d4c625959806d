import * as z from "zod/mini";
import { ADDRESS } from "./plan.js";

/** An optional field, with the words that editors show for it. */
export const may = <S extends z.core.SomeType>(schema: S, description: string): z.ZodMiniOptional<S> => {
  const field = z.optional(schema);
  z.globalRegistry.add(field, { description });
  return field;
};

export const text = z.string();
export const filled = z.string().check(z.regex(/\S/, { error: "this must not be empty" }));
/** For a pattern with Unicode classes: editors cannot match one, and it is too slow to make before it is needed. */
export const spelt = (pattern: () => RegExp, error: string): z.ZodMiniString<string> =>
  z.string().check(z.refine((value) => pattern().test(value), { error }));
export const flag = z.boolean();
export const names = z.array(filled);
export const count = z.int().check(z.gte(0));
export const positive = z.int().check(z.gte(1));
export const scalar = z.union([z.string(), z.number(), z.boolean()]);
export const data = z.record(z.string(), z.unknown());
export const duration = z.union([z.number(), z.string()]);

/** Stands for a step of any kind. The compiler reads each by its own kind's schema, and json-schema.ts lists them all. */
export const anyStep = z.unknown();
export const stepList = (): z.ZodMiniArray<typeof anyStep> => z.array(anyStep);

/** A person or a conversation: a platform, then its own id. */
export const addresses = z.array(
  z.string().check(z.regex(ADDRESS, { error: "this must name its platform, as PLATFORM:ID" })),
);

/** A negative number is a group, and an `@name` can change hands. */
const PERSON = /^[a-z][a-z0-9-]*:(?!-\d|@[\w.]+$)\S+$/;
const NOT_A_PERSON = "this must be a person's platform and numeric id, as PLATFORM:ID, and not a name or a chat";
export const people = z.array(z.string().check(z.regex(PERSON, { error: NOT_A_PERSON })));
export const peopleOrAdmins = z.array(
  z.string().check(z.regex(new RegExp(`^admins$|${PERSON.source}`), { error: NOT_A_PERSON })),
);
