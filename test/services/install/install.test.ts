import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { buildSync } from "esbuild";
import manifest from "../../../package.json";
import { project, ROOT } from "../../support/project.js";
import { launchChromium } from "../browser.js";
import { attempt, run } from "./shell.js";
import { ENTRY_POINTS, EVERY_ENTRY, main, NEST, optionalCalls, PAGE, REPORT, service, spec } from "./sources.js";

// The user's tools lie at the top, so that every project below shares one install of them.
const TOOLS = [
  "jest@30",
  "ts-jest@29",
  "typescript@5",
  "@types/jest@30",
  "@types/node@20",
  "oldest@npm:typescript@5.4",
  "oldest-for-copies@npm:typescript@5.0",
];
const {
  folder: home,
  path,
  write,
} = project({ "package.json": {}, "tarball/package.json": {}, "git/package.json": {} });
const TARBALL = path(`avrolve-${manifest.version}.tgz`);
const TSC = {
  "5.0": path("node_modules/oldest-for-copies/bin/tsc"),
  "5.4": path("node_modules/oldest/bin/tsc"),
  5: path("node_modules/typescript/bin/tsc"),
  6: join(ROOT, "node_modules/typescript/bin/tsc"),
};

const node = (folder, ...args) => run(path(folder), process.execPath, "--no-experimental-require-module", ...args);
const binOf = (install) => path(`${install}/node_modules/.bin/avrolve`);
const filesOf = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .sort();

async function installTarball() {
  await run(ROOT, "npm", "pack", "--pack-destination", home);
  await run(path("tarball"), "npm", "install", TARBALL);
  await run(home, "npm", "install", ...TOOLS);
}

async function installFromGit() {
  const { folder } = project();
  const files = await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\0").filter((one) => one && existsSync(join(ROOT, one)))) {
    cpSync(join(ROOT, file), join(folder, file));
  }
  const settings = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"].flatMap((one) => [
    "-c",
    one,
  ]);
  for (const args of [["init"], ["add", "."], ["commit", "-m", "All"]]) await run(folder, "git", ...settings, ...args);
  await run(path("git"), "npm", "install", "--omit=optional", `git+${pathToFileURL(folder).href}`);
}

/** Starts a project in a new folder, which finds avrolve above it, if it is there. */
async function start(install, folder, type, { runtime = undefined, errors = undefined } = {}) {
  const extension = type === "module" ? ".js" : "";
  const compilerOptions =
    type === "module" ? { module: "nodenext", strict: true, outDir: "dist" } : NEST.compilerOptions;
  write({
    [`${folder}/package.json`]: { type, jest: NEST.jest },
    [`${folder}/tsconfig.json`]: { compilerOptions: { ...compilerOptions, skipLibCheck: true }, include: ["src"] },
    [`${folder}/src/service.ts`]: service(extension, errors),
    [`${folder}/src/main.ts`]: main(extension),
    ...(runtime && { [`${folder}/avrolve.json`]: { runtime } }),
  });
  for (const command of ["init", "check", "generate"]) await run(path(folder), binOf(install), command);
}

async function buildAndRun(folder) {
  await node(folder, TSC[5]);
  return (await node(folder, "dist/main.js")).trim();
}

/** Stands for a broker or a database, which nothing gets as far as calling. */
const listener = createServer((socket) => socket.destroy());
const address = () => `127.0.0.1:${listener.address().port}`;
let browser;

beforeAll(async () => {
  await Promise.all([installTarball(), installFromGit(), once(listener.listen(0, "127.0.0.1"), "listening")]);
  const starts = ["tarball", "git"].flatMap((one) =>
    ["module", "commonjs"].map((type) => start(one, `${one}/${type}`, type)),
  );
  await Promise.all(starts);
  browser = await launchChromium();
}, 900_000);

afterAll(async () => {
  listener.close();
  await browser?.close();
});

describe("the package", () => {
  test("holds only what users need", () => {
    const files = filesOf(path("tarball/node_modules/avrolve"));
    const shipped =
      /^(dist\/.*\.(c?js|d\.c?ts|css)|dist\/embedded\/\w+\.(txt|json)|dist\/.*licences\.md|docs\/[\w-]+\.md|json-schemas\/\w+\.json)$/;
    expect(files.filter((file) => !shipped.test(file))).toEqual([
      "CHANGELOG.md",
      "LICENSE",
      "README.md",
      "docs/report.png",
      "package.json",
    ]);
    const texts = files.map((file) => readFileSync(path(`tarball/node_modules/avrolve/${file}`), "utf8"));
    expect(files.filter((_, index) => texts[index].includes(ROOT))).toEqual([]);
  });

  test("is the same from git, to the byte", () => {
    const [packed, built] = ["tarball", "git"].map((one) => path(`${one}/node_modules/avrolve`));
    expect(filesOf(built)).toEqual(filesOf(packed));
    const differs = (file) => !readFileSync(join(packed, file)).equals(readFileSync(join(built, file)));
    expect(filesOf(packed).filter(differs)).toEqual([]);
  });

  test("brings every optional dependency, or none", () => {
    const names = Object.keys(manifest.optionalDependencies);
    const present = (folder) => names.filter((name) => existsSync(join(folder, "node_modules", name)));
    expect([path("tarball"), path("git"), home].map(present)).toEqual([names, [], []]);
  });

  test.concurrent.each([
    ["publint", "--strict"],
    ["attw", "--no-definitely-typed"],
  ])("passes %s", async (tool, flag) => {
    expect(await attempt(home, join(ROOT, "node_modules/.bin", tool), TARBALL, flag)).toMatchObject({ status: 0 });
  });
});

describe.each([
  ["from npm pack", "tarball"],
  ["from git, without optional dependencies", "git"],
])("%s", (_, install) => {
  test.concurrent.each(["module", "commonjs"])("generated code compiles and runs as a %s", async (type) => {
    expect(await buildAndRun(`${install}/${type}`)).toBe(REPORT);
  });

  test("it runs under jest and ts-jest, as NestJS sets them up", async () => {
    const folder = `${install}/commonjs`;
    write({
      [`${folder}/src/service.spec.ts`]: spec(install === "tarball"),
      [`${folder}/src/entries.ts`]: EVERY_ENTRY,
    });
    const results = await node(
      folder,
      path("node_modules/jest/bin/jest.js"),
      "--json",
      "--cacheDirectory",
      path("cache"),
    );
    expect(JSON.parse(results)).toMatchObject({ numPassedTests: 5, numTotalTests: 5 });
  });

  test("it runs bundled in Chromium", async () => {
    const stdin = { contents: PAGE, resolveDir: path(`${install}/module`) };
    const [{ text }] = buildSync({ stdin, bundle: true, minify: true, write: false }).outputFiles;
    const page = await browser.newPage();
    await page.addScriptTag({ content: text });
    expect(await page.title()).toBe(`${REPORT}|é|function`);
  });

  test.concurrent.each([
    ["module", "(name) => import(name)"],
    ["commonjs", "require"],
  ])("in a %s, a call finds its optional dependency or says what to install", async (type, load) => {
    const loadAll = `await Promise.all(${JSON.stringify(ENTRY_POINTS)}.map(load));`;
    const script = `const load = ${load}; (async () => { ${loadAll} ${optionalCalls} })();`;
    const thrown = JSON.parse(await node(`${install}/${type}`, `--input-type=${type}`, "-e", script));
    const expected = (name) => (install === "git" ? expect.stringContaining(`Run: npm install ${name}`) : null);
    expect(thrown).toEqual(Object.fromEntries(Object.keys(thrown).map((name) => [name, expected(name)])));
  });
});

test.concurrent.each(
  ["5.4", "6"].flatMap((version) => [
    [
      "git",
      version,
      "node10",
      ["entries.ts"],
      { module: "commonjs", ignoreDeprecations: version === "6" ? "6.0" : "5.0" },
    ],
    ["git", version, "node16", ["entries.mts", "entries.cts"], { module: "node16" }],
    ["git", version, "bundler", ["entries.ts"], { module: "esnext", lib: ["es2020", "dom"], types: [] }],
    ["tarball", version, "node16", ["entries.mts", "entries.cts"], { module: "node16" }],
  ]),
)(
  "from %s, the declarations check under TypeScript %s with %s",
  async (install, version, moduleResolution, files, more) => {
    const folder = `${install}/types-${version}-${moduleResolution}`;
    const strict = { strict: true, exactOptionalPropertyTypes: true, skipLibCheck: false, skipDefaultLibCheck: true };
    const compilerOptions = {
      ...strict,
      noEmit: true,
      target: "es2022",
      lib: ["es2022"],
      types: ["node"],
      moduleResolution,
    };
    write({
      [`${folder}/tsconfig.json`]: { compilerOptions: { ...compilerOptions, ...more }, files },
      ...Object.fromEntries(files.map((file) => [`${folder}/${file}`, EVERY_ENTRY])),
    });
    expect(await node(folder, TSC[version])).toBe("");
  },
);

test.concurrent.each(["module", "commonjs"])(
  "with a copied runtime, a %s runs where there is no avrolve",
  async (type) => {
    const folder = `copy-${type}`;
    await start("git", folder, type, { runtime: "copy", errors: "./generated/avrolve-wire.js" });
    await expect(node(folder, "-e", 'require("avrolve/wire")')).rejects.toThrow("Cannot find module");
    expect(await buildAndRun(folder)).toBe(REPORT);
    await node(
      folder,
      TSC["5.4"],
      ..."--noEmit --strict --skipLibCheck --module nodenext --target es2022 src/main.ts".split(" "),
    );
    const strictest = "--strict --noUncheckedIndexedAccess --exactOptionalPropertyTypes --noUnusedLocals";
    const flags = `--noEmit ${strictest} --module nodenext --target es2020 --typeRoots none`.split(" ");
    await node(folder, TSC["5.0"], ...flags, "src/generated/index.ts", "src/generated/Order.history.ts");
  },
);

describe("a command", () => {
  const SCHEMA = "protocols/Order/v1/Order.avsc";
  let copies = 0;
  const withPackages = (...names) => {
    const folder = `copy-${copies++}`;
    cpSync(path("git/node_modules"), path(`${folder}/node_modules`), { recursive: true, verbatimSymlinks: true });
    for (const name of names) symlinkSync(path(`tarball/node_modules/${name}`), path(`${folder}/node_modules/${name}`));
    return folder;
  };

  test.concurrent.each(
    [
      ["verify", "fast-check"],
      ["random Order --edges", "fast-check"],
      ["encode -p Order --codec snappy -o a.avro", "snappy"],
      ["encode -p Order --codec zstandard -o b.avro", "@bokuweb/zstd-wasm"],
      [`store create orders --schema ${SCHEMA} --partitions 1`, "lmdb"],
      ["ingest orders --follow --metrics-port 0", "prom-client", "lmdb"],
      ["serve --port 0", "prom-client"],
      ["serve --port 0", "libsql", "prom-client"],
      ["serve --port 0 --database postgres://ADDRESS/registry", "pg", "prom-client"],
      ["serve --port 0", "fastify", "prom-client", "libsql"],
    ].map(([line, name, ...present]) => [line, name, present]),
  )("`%s` says to install %s", async (line, name, present) => {
    const bin = binOf(present.length > 0 ? withPackages(...present) : "git");
    const { status, stderr } = await attempt(path("git/module"), bin, ...line.replace("ADDRESS", address()).split(" "));
    expect({ status, stderr }).toEqual({
      status: 2,
      stderr: expect.stringMatching(new RegExp(`^[^\\n]+ needs the package ${name}\\. Run: npm install ${name}\\n$`)),
    });
  });

  test("says so when an engine lacks its native part", async () => {
    const folder = withPackages();
    cpSync(path("tarball/node_modules/snappy"), path(`${folder}/node_modules/snappy`), { recursive: true });
    const args = "encode -p Order --codec snappy -o c.avro".split(" ");
    expect(await attempt(path("git/module"), binOf(folder), ...args)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/snappy, which does not load: .*\n.*--include=optional\n$/),
    });
  });

  test("finds the files that it ships with", async () => {
    const cwd = path("tarball/module");
    await run(cwd, "npm", "exec", "--no", "--prefix", "..", "--", "avrolve", "report", "report.html");
    const server = spawn(binOf("tarball"), ["serve", "--port", "0"], { cwd });
    try {
      const [line] = await Promise.race([once(server.stdout, "data"), once(server.stderr, "data")]);
      const [url] = /http:\/\/[\d.:]+/.exec(line);
      expect((await fetch(`${url}/ui/page.js`)).status).toBe(200);
      expect(await run(cwd, binOf("tarball"), "publish", "--registry", url)).toContain("Order");
    } finally {
      server.kill();
    }
  });
});
