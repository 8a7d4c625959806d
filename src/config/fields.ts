import * as z from "zod/mini";

export const text = z.string().check(z.minLength(1));
export const words = z.array(text).check(z.minLength(1));
export const variables = z._default(z.record(z.string(), z.string()), {});
export const url = z.string().check(
  z.refine((value) => /^https?:\/\//.test(value) && URL.canParse(value), {
    error: "this must be an http:// or https:// address",
  }),
);
