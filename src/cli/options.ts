// The options that commands of several folders share.

export const configOption = { value: "FILE", summary: "The config file (default: the nearest avrolve.json)" } as const;
export const protocolsOption = { value: "DIR", summary: "The protocol tree, in place of the config's" } as const;
export const formatOption = {
  value: "FORMAT",
  choices: ["text", "json"],
  default: "text",
  summary: "The output's format",
} as const;
export const jsonOption = {
  value: "FORM",
  choices: ["plain", "avro"],
  default: "plain",
  summary: "Plain JSON, or the specification's JSON encoding",
} as const;

export const logicalTypesOptions = {
  "logical-types": {
    value: "MODE",
    choices: ["convert", "raw"],
    default: "convert",
    summary: "With raw, a date is a number",
  },
} as const;

export const blockBytesOptions = {
  "max-block-bytes": { value: "BYTES", summary: "The most that a container's block may inflate to (default: 64 MiB)" },
} as const;

export const decodedBytesOptions = {
  "max-decoded-bytes": {
    value: "BYTES",
    summary: "The most memory that one record's values may take (default: 256 MiB)",
  },
} as const;

/** A log's connection settings are part of its location, so no two logs share them. */
const logLocation = {
  value: "LOG",
  summary: "A folder, or kafka://host:port, with ?config=client.properties for TLS and SASL",
} as const;

export const logOptions = { log: { ...logLocation, default: ".avrolve/log" } } as const;

/** Every command that writes to the admin topic takes these. */
export const adminOptions = {
  "admin-version": {
    value: "N",
    summary: "Write admin operations at this version, for a fleet not yet upgraded (or set AVROLVE_ADMIN_VERSION)",
  },
} as const;

export const metricsOptions = {
  "metrics-port": { value: "PORT", summary: "Serve Prometheus metrics at /metrics on this port (0: any free one)" },
  "metrics-host": { value: "HOST", needs: "metrics-port", summary: "The address for that (default: 127.0.0.1)" },
} as const;

export const storeArgument = { required: true, summary: "The store's name" } as const;
