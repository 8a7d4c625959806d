import type { Briefing } from "../../../src/agent/agent-port.js";
import { Outage } from "../../../src/steps/agent/agent-fault.js";

/** Gives up on a request once its server has sent nothing for the briefing's `patienceMs`. */
export async function unlessSilent<T>(
  { signal, patienceMs, markActive }: Briefing,
  baseUrl: string,
  request: (signal: AbortSignal, onPart?: () => void) => Promise<T>,
): Promise<T> {
  if (patienceMs === undefined) return request(signal, markActive);
  const silence = new AbortController();
  const timer = setTimeout(() => {
    markActive?.();
    silence.abort(new Outage(`the model at ${new URL(baseUrl).host} sent nothing for ${patienceMs / 1000} s.`));
  }, patienceMs);
  // The step's idle clock may have the same length. It is always wound after this one, and so cannot run out first.
  markActive?.();
  try {
    return await request(AbortSignal.any([signal, silence.signal]), () => {
      timer.refresh();
      markActive?.();
    });
  } catch (error) {
    throw silence.signal.reason ?? error;
  } finally {
    clearTimeout(timer);
  }
}
