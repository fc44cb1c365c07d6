import type { Options } from "yargs";
import { valued } from "../options.js";

/** One value each time that it is given. */
export const repeated = { ...valued, array: true, nargs: 1 } as const;

/** For every command that writes to the admin topic. */
export const adminOptions = {
  "admin-version": {
    ...valued,
    describe: "Write admin operations at this version, for a fleet not yet upgraded (or set AVROLVE_ADMIN_VERSION)",
  },
} as const satisfies Record<string, Options>;
