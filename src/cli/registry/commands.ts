// The commands that run a schema registry, or talk to one.
import { LOG_LEVELS } from "../../registry/server/log.js";
import { configOption, formatOption, protocolsOption } from "../options.js";
import { declareCommand } from "../usage/command.js";

const userArgument = { required: true, summary: "The user's or service's name" } as const;
const credentialsOption = { value: "FILE", required: true, summary: "The credentials file" } as const;
const registryOption = {
  value: "URL",
  summary: "The registry's URL (default: AVROLVE_REGISTRY_URL, or else the config's)",
} as const;

const syncOptions = { registry: registryOption, config: configOption, protocols: protocolsOption } as const;

export const serveCommand = declareCommand({
  name: "serve",
  summary: "Run a schema registry that speaks Confluent's REST API",
  options: {
    port: { value: "PORT", default: "8081", summary: "The port to listen on (0: any free one)" },
    host: { value: "HOST", default: "127.0.0.1", summary: "The address to listen on" },
    database: {
      value: "FILE|URL",
      summary: "A SQLite file or a postgres:// URL (or set AVROLVE_DATABASE; default: .avrolve/registry.db)",
    },
    level: { value: "LEVEL", summary: "The compatibility level where no config gives one (default: BACKWARD)" },
    "protect-readers": { summary: "Refuse a version that a known reader cannot read, where no config says otherwise" },
    "reader-timeout": {
      value: "SECONDS",
      summary: "The seconds of silence after which a reader counts as gone (default: 30)",
    },
    credentials: { value: "FILE", summary: "Admit only those in this file, which `avrolve credentials add` makes" },
    "allow-anonymous": { conflicts: "credentials", summary: "Listen beyond loopback without credentials" },
    "allow-host": {
      value: "HOST",
      arity: "list",
      summary: "A DNS name that clients use for this server; others are refused",
    },
    "tls-cert": { value: "FILE", summary: "Serve HTTPS with this certificate chain (PEM)" },
    "tls-key": { value: "FILE", summary: "Its private key (PEM)" },
    "log-level": {
      value: "LEVEL",
      choices: LOG_LEVELS,
      default: "info",
      summary: "info logs changes and refusals, debug every request",
    },
  },
  examples: [
    ["avrolve serve --port 8081", "For this machine, on SQLite"],
    ["avrolve serve --host 0.0.0.0 --credentials users.json --tls-cert cert.pem --tls-key key.pem", "For a team"],
    ["avrolve serve --database postgres://avrolve@localhost/registry", "One of several servers"],
  ],
});

export const credentialsCommand = declareCommand({
  name: "credentials",
  summary: "Say who may use the registry server",
  examples: [["avrolve credentials add orders --credentials users.json", "A service that only reads"]],
});

export const credentialsAddCommand = declareCommand({
  name: "add",
  summary: "Add a name, and print its new secret once",
  positionals: { name: userArgument },
  options: {
    role: { value: "ROLE", choices: ["read", "write"], default: "read", summary: "write may also read" },
    "password-stdin": { summary: "Take a password from standard input, in place of a new secret" },
    credentials: credentialsOption,
  },
  examples: [
    ["avrolve credentials add ci --role write --credentials users.json", "A Basic password and bearer token in one"],
  ],
});

export const credentialsRemoveCommand = declareCommand({
  name: "remove",
  summary: "Remove a name",
  positionals: { name: userArgument },
  options: { credentials: credentialsOption },
  examples: [["avrolve credentials remove ci --credentials users.json", "A running server follows within seconds"]],
});

export const publishCommand = declareCommand({
  name: "publish",
  summary: "Register the released versions that a schema registry lacks",
  positionals: { protocol: { value: "PROTOCOL", variadic: true, summary: "Default: all protocols" } },
  options: {
    "dry-run": { summary: "Say what would be registered or refused, and change nothing" },
    "with-breaks": { summary: "Also register released versions that the subject's level refuses" },
    "keep-ids": { summary: "Copy what `pull` recorded, with its ids and version numbers" },
    "leave-out": { summary: "With --keep-ids, go on without what cannot be copied" },
    ...syncOptions,
  },
  examples: [
    ["avrolve publish --registry http://localhost:8081 --dry-run", "See what would be registered"],
    ["avrolve publish --registry https://new.example.com --keep-ids", "Move or restore a pulled registry"],
  ],
});

export const pullCommand = declareCommand({
  name: "pull",
  summary: "Write a schema registry's subjects into the tree, and record their ids",
  positionals: { subject: { variadic: true, summary: "Default: all subjects" } },
  options: {
    "accept-removals": { summary: "Record what is missing as deleted, even if the registry looks wiped" },
    ...syncOptions,
  },
  examples: [
    ["avrolve pull --registry http://localhost:8081", "Make a tree of a registry, or bring one up to date"],
    ["avrolve pull orders-value", "Pull one subject, and those that it refers to"],
  ],
});

export const readersCommand = declareCommand({
  name: "readers",
  summary: "List the services that read a registry's subjects, or forget one",
  positionals: { subject: { summary: "Default: all subjects" } },
  options: {
    forget: { value: "SERVICE", summary: "Forget this service, so that no version is checked against it" },
    user: { value: "USER", summary: "With --forget, only what this user announced" },
    format: formatOption,
    registry: registryOption,
    config: configOption,
    protocols: { ...protocolsOption, hidden: true },
  },
  examples: [
    ["avrolve readers --registry http://localhost:8081", "Who reads what, and which versions each can read"],
    ["avrolve readers orders-value --forget billing", "After billing has stopped reading that subject for good"],
  ],
});
