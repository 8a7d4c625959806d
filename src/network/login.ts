import { unescape as percentDecode } from "node:querystring";

/** The value of an authorization header for the `USER:PASSWORD@` in a URL, if it has that. */
export function basicLogin({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(`${percentDecode(username)}:${percentDecode(password)}`).toString("base64")}`;
}

/** `fetch` refuses a URL with a login, in an error that quotes the password. So the login goes into a header. */
export function withLoginAsHeader(address: string | URL, init: RequestInit): { url: string; init: RequestInit } {
  const url = URL.parse(String(address));
  const login = url && basicLogin(url);
  if (!login) return { url: String(address), init };
  const headers = new Headers(init.headers);
  headers.set("authorization", login);
  url.username = url.password = "";
  return { url: url.href, init: { ...init, headers: [...headers] } };
}
