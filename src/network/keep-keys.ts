import type { Dispatcher } from "undici";

/** Any other header may hold a key, and stays with the origin that it was written for. */
export const isHarmlessHeader = (name: string): boolean =>
  /^(accept(-language|-encoding)?|content-(type|length)|user-agent)$/i.test(name);

/** After a redirect that undici has followed, a request's headers are a list in which each name is followed by its value. */
export function headerList({ headers }: Dispatcher.DispatchOptions): string[] {
  return Array.isArray(headers) ? headers : (Object.entries(headers ?? {}).flat() as string[]);
}

/**
 * A dispatcher for one request and its redirects. undici keeps only `authorization` and cookies from another origin,
 * and would hand it an `x-api-key`.
 */
export function keepingKeys(dispatcher: Dispatcher): Dispatcher {
  let first: string | undefined;
  return dispatcher.compose((dispatch) => (request, handler) => {
    first ??= String(request.origin);
    if (String(request.origin) === first) return dispatch(request, handler);
    const headers = headerList(request).filter((_, at, list) => isHarmlessHeader(list[at - (at % 2)] ?? ""));
    return dispatch({ ...request, headers }, handler);
  });
}
