import { execFile, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { afterAll } from "@jest/globals";

export const ROOT = resolve(__dirname, "../..");
export const CLI = join(ROOT, "dist/cli.cjs");

const folders = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A temporary folder to run the built command in. A file's content is text, bytes, or a value to save as JSON. */
export function project(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "avrolve-")));
  folders.push(folder);
  const path = (file) => join(folder, file);
  const write = (more) => {
    for (const [file, content] of Object.entries(more)) {
      mkdirSync(dirname(path(file)), { recursive: true });
      const isRaw = typeof content === "string" || ArrayBuffer.isView(content);
      writeFileSync(path(file), isRaw ? content : `${JSON.stringify(content, null, 2)}\n`);
    }
  };
  const runWith = ({ cwd = ".", env = {} }, ...args) => {
    const options = { cwd: path(cwd), env: { ...process.env, ...env }, encoding: "utf8", maxBuffer: 2 ** 28 };
    const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], options);
    return { status, stdout, stderr };
  };
  write(files);
  const read = (file) => readFileSync(path(file), "utf8");
  return { folder, path, write, read, runWith, run: (...args) => runWith({}, ...args) };
}

/** For a command that talks to a server in this process, which waiting would block. */
export function runInBackground({ folder }, args, env = {}) {
  return new Promise((done) => {
    execFile(
      process.execPath,
      [CLI, ...args],
      { cwd: folder, env: { ...process.env, ...env } },
      (error, stdout, stderr) => done({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

/** The built package in a folder of its own, away from node_modules. */
export function lonePackage() {
  const copy = project();
  for (const path of ["package.json", "dist"]) cpSync(join(ROOT, path), copy.path(path), { recursive: true });
  return { folder: copy.folder, cli: copy.path("dist/cli.cjs") };
}
