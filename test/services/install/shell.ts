import { execFile } from "node:child_process";
import { delimiter } from "node:path";

/** As in a user's shell: nothing of the npm script that runs these tests, and none of this checkout's tools. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([key]) => !/^(npm_(package|lifecycle|config_local_prefix)|JEST_|NODE_PATH)/.test(key),
    ),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes("node_modules"))
    .join(delimiter),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
};

export function attempt(cwd, command, ...args) {
  return new Promise((resolve) => {
    const child = execFile(command, args, { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve({ status: error ? error.code : 0, stdout, stderr }),
    );
    child.stdin.end();
  });
}

/** The output of a command that must succeed. */
export async function run(cwd, command, ...args) {
  const { status, stdout, stderr } = await attempt(cwd, command, ...args);
  if (status !== 0) throw new Error(`${[command, ...args].join(" ")} exited with ${status}:\n${stdout}${stderr}`);
  return stdout;
}
