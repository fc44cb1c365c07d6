// Types into real shells on a terminal, and looks at the arguments that the completed lines give.
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync } from "node:fs";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { CLI, project } from "../support/project.js";
import { FIRST, history } from "../tree/trees.js";

const ODD = "odd $(touch ran) `touch ran` 'x' *";

/** What is typed after `avrolve`, and the arguments that come of it. */
const CASES = [
  ["prom\t", ["promote"]],
  ["store cr\t", ["store", "create"]],
  ["help cred\t", ["help", "credentials"]],
  ["generate --wa\t", ["generate", "--watch"]],
  ["check --format sa\t", ["check", "--format", "sarif"]],
  ["check --format=ju\t", ["check", "--format=junit"]],
  ["status --level NO\t", ["status", "--level", "NONE"]],
  ["bump Or\t", ["bump", "Order"]],
  ["bump Order \t", ["bump", "Order", "Refund"]],
  ["pin Refund \t", ["pin", "Refund", "7"]],
  ["decode -p Refund --version v\t", ["decode", "-p", "Refund", "--version", "v7"]],
  ["bump --protocols 'other tree' \t", ["bump", "--protocols", "other tree", "Ticket"]],
  ["import od\t", ["import", `${ODD}.avsc`]],
  ["encode --schema=od\t", ["encode", `--schema=${ODD}.avsc`]],
  ["status --protocols o\t", ["status", "--protocols", "other tree"]],
  ["bump od\t", ["bump", "od"]],
  ["import '$(touch ran)'\t", ["import", "$(touch ran)"]],
  ["bump --config broken O\t", ["bump", "--config", "broken", "O"]],
];

const SHELLS = {
  bash: { start: "bash --noprofile --rcfile ~/.bashrc -i", file: ".bashrc" },
  zsh: { start: "zsh -d -i", file: ".zshrc" },
  fish: { start: "fish -i", file: ".config/fish/completions/avrolve.fish" },
};

/** Completes as the command does, and otherwise only takes down its arguments. */
const STAND_IN = `#!/bin/sh
[ "$1" = __complete ] && exec "$NODE" "$CLI" "$@"
{ printf '%s\\t' "$@"; echo; } >> "$HOME/calls"
`;

describe.each(Object.keys(SHELLS))("%s", (shell) => {
  const app = project({
    ...history("Order", FIRST),
    "protocols/Refund/v7/Refund.avsc": '"string"',
    [`protocols/${ODD}/v1/x.avsc`]: '"string"',
    "other tree/Ticket/v1/Ticket.avsc": '"string"',
    "broken/avrolve.json": "{",
    [`${ODD}.avsc`]: '"string"',
  });
  let calls, screen;

  beforeAll(() => {
    const { start, file } = SHELLS[shell];
    const home = project({
      [file]: app.run("completion", shell).stdout,
      "bin/avrolve": STAND_IN,
      // Or fish would start on making completions of every manual page.
      ".local/share/fish/generated_completions/.keep": "",
    });
    chmodSync(home.path("bin/avrolve"), 0o755);
    const env = { HOME: home.folder, PATH: `${home.path("bin")}:${process.env.PATH}`, NODE: process.execPath, CLI };
    const { error, stdout } = spawnSync("script", ["-qec", start, "/dev/null"], {
      cwd: app.folder,
      env: { ...env, TERM: "dumb", LANG: "C.UTF-8" },
      input: `${CASES.map(([typed]) => `avrolve ${typed}\n`).join("")}exit\n`,
      encoding: "utf8",
      timeout: 120_000,
    });
    if (error || !existsSync(home.path("calls"))) throw new Error(`${shell} did not run.\n${error ?? stdout}`);
    screen = stdout;
    // Some shells leave a slash after a folder.
    calls = home
      .read("calls")
      .split("\t\n")
      .map((line) => line.replace(/\/$/, "").split("\t"));
  });

  test.each(CASES.map((one, index) => [...one, index]))("completes %j", (_typed, expected, index) => {
    expect(calls[index]).toEqual(expected);
  });

  test("runs no name as a command, and prints no error", () => {
    expect(existsSync(app.path("ran"))).toBe(false);
    expect(screen).not.toMatch(/error|not found|_avrolve|avrolve\.json/i);
  });
});
