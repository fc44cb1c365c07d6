/** Those that ask a command to stop in good order. */
export const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
