const KEPT = 200;

/** Sets a key, and forgets the oldest once there are too many. */
export function remember<Value>(recent: Map<string, Value>, key: string, value: Value): void {
  recent.delete(key);
  recent.set(key, value);
  if (recent.size > KEPT) recent.delete(recent.keys().next().value ?? "");
}
