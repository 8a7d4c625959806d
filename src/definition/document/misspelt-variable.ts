import type { Place } from "./place.js";

/** How other programs' files name a variable. Each catches the name in one group. */
const OTHER_SPELLINGS = [
  // A password may begin with a dollar sign, so the rest has to look like a variable's name.
  /\$([A-Z]+|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|[a-z]+(?:_[a-z]+)+)/,
  /\$\{(\w+):?[-?=][^}]*\}/,
  /\$\{env[:.](\w+)\}/,
  /\$\{ +(\w+) *\}/,
  /\$env:(\w+)/,
  /\$\((\w+)\)/,
  /%([A-Z][A-Z\d_]+)%/,
  /\$?\{\{ *(?:\w+\.)?(\w+) *\}\}/,
];
const MISSPELT = new RegExp(`^(?:Bearer )?(?:${OTHER_SPELLINGS.map(({ source }) => source).join("|")})$`);

/** Refuses a secret that was meant to name a variable. As it stands it would be one that anybody could guess. */
export function refuseMisspeltVariable(place: Place): void {
  const name = MISSPELT.exec(place.text?.trim() ?? "")
    ?.slice(1)
    .join("");
  if (name) place.error("this is not read as a variable", `write it as \${${name}}`);
}
