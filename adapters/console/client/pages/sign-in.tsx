import { useEffect, useState } from "preact/hooks";
import { call, isSignedIn, type Problem, problemOf } from "../api.js";
import { Logo } from "../parts/icon.js";
import { ProblemNote } from "../parts/problem.js";
import { type Language, say, serverLanguage } from "../preferences.js";
import { go, route } from "../route.js";
import { useAction } from "../use-action.js";

async function enter(code?: string): Promise<void> {
  const method = code === undefined ? "GET" : "POST";
  const settings = await call<{ language: Language }>(
    method,
    "/api/session",
    code === undefined ? undefined : { code },
  );
  serverLanguage.value = settings.language;
  isSignedIn.value = true;
}

/** Finds out whether this browser is signed in, and uses a link's code if it is not. Gives why a link failed. */
export function useSession(): Problem | undefined {
  const [problem, setProblem] = useState<Problem>();
  const { page, name } = route.value;
  const code = page === "sign-in" ? name : undefined;
  useEffect(() => {
    if (code === undefined && isSignedIn.value !== undefined) return;
    const arriving = code === undefined ? enter() : enter(code).catch(() => enter());
    arriving
      .catch((error) => {
        const reason = problemOf(error);
        if (reason.refused !== "unauthorised") setProblem(reason);
        else if (code !== undefined) setProblem({ refused: "used-link", message: "" });
        isSignedIn.value = false;
      })
      .then(() => code !== undefined && go("#/", "replace"));
  }, [code]);
  useEffect(() => {
    if (isSignedIn.value) setProblem(undefined);
  }, [isSignedIn.value]);
  return problem;
}

export function SignInPage({ arrival }: { arrival: Problem | undefined }) {
  const words = say();
  const { isBusy, problem, perform } = useAction();
  return (
    <main class="sign-in">
      <form
        class="card body stack"
        onSubmit={(event) => {
          event.preventDefault();
          const token = String(new FormData(event.currentTarget).get("token")).trim();
          perform(() => enter(token));
        }}
      >
        <h1 class="brand">
          <Logo /> Cuegate
        </h1>
        <p class="muted">{words.signInHelp}</p>
        <label class="field">
          <span>{words.token}</span>
          <input name="token" type="password" required autocomplete="current-password" />
          <small>{words.tokenHelp}</small>
        </label>
        <ProblemNote problem={problem ?? arrival} />
        <button type="submit" class="primary" aria-disabled={isBusy}>
          {words.signIn}
        </button>
      </form>
    </main>
  );
}
