import { loadOptional } from "../../optional.js";

export interface Metrics {
  /** `route` is a route's pattern, never a request's path, so that no client can add labels. */
  readonly observe: (method: string, route: string, status: number, seconds: number) => void;
  readonly text: () => Promise<string>;
}

const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10];

/** Process metrics cannot be stopped once started, so only a server that owns the process sets `withProcess`. */
export async function createMetrics(withProcess: boolean): Promise<Metrics> {
  const client = await loadOptional("prom-client", "The registry server", () => import("prom-client"));
  const register = new client.Registry();
  if (withProcess) client.collectDefaultMetrics({ register });
  const durations = new client.Histogram({
    name: "avrolve_registry_request_duration_seconds",
    help: "Requests, and how long each took to answer",
    labelNames: ["method", "route", "status"],
    buckets: BUCKETS,
    registers: [register],
  });
  return {
    observe: (method, route, status, seconds) => {
      durations.observe({ method, route, status }, seconds);
    },
    text: () => register.metrics(),
  };
}
