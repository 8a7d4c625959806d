import { computed, effect, type Signal, signal } from "@preact/signals";
import { en } from "./words/en.js";
import { zh } from "./words/zh.js";

export type Language = "en" | "zh";

/** The language in the server's config, which holds until this browser picks one. */
export const serverLanguage = signal<Language>(navigator.language.startsWith("zh") ? "zh" : "en");
export const chosenLanguage = remembered<Language>("language", ["en", "zh"]);
export const theme = remembered("theme", ["light", "dark"] as const);

export const language = computed(() => chosenLanguage.value ?? serverLanguage.value);

/** The console's words. A component that calls it is drawn again when the language changes. */
export const say = (): typeof en => (language.value === "zh" ? zh : en);

effect(() => {
  document.documentElement.lang = language.value === "zh" ? "zh-Hans" : "en";
  document.documentElement.dataset.theme = theme.value ?? "auto";
});

function remembered<Value extends string>(key: string, values: readonly Value[]): Signal<Value | undefined> {
  const choice = signal(values.find((value) => value === localStorage.getItem(key)));
  effect(() => (choice.value ? localStorage.setItem(key, choice.value) : localStorage.removeItem(key)));
  return choice;
}
