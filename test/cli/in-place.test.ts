import { symlinkSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { project } from "../support/project.js";
import { enumOf, record, withDefault } from "../support/schemas.js";
import { workingTree } from "../tree/gate/repository.js";
import { address, history, NOTE, order } from "../tree/sources/support.js";
import { snapshot } from "./snapshot.js";

const ORDER = "schemas/order.avsc";
const says = (text) => expect.stringContaining(text);

describe("check PATH", () => {
  test("needs no set-up, writes nothing, and advises on the rollout", () => {
    const repo = history({ [ORDER]: order() });
    repo.edit({ [ORDER]: order({ total: "long" }) });
    const before = snapshot(repo.path("schemas"));
    expect(repo.report("schemas")).toMatchObject({ status: 0, findings: [] });
    expect(repo.report("schemas", "--base", "main")).toMatchObject({
      status: 1,
      findings: [{ rule: "field-without-default", protocol: "Order", file: ORDER }],
      advice: [{ protocol: "Order", order: "writers first" }],
    });
    expect(repo.report("schemas/*.avsc", "--base", "main", "--level", "forward").status).toBe(0);
    expect(snapshot(repo.path("schemas"))).toEqual(before);
    expect(repo.git("status", "--porcelain")).toBe(`M ${ORDER}`);
  });

  test.each(["github", "gitlab", "sarif", "junit", "markdown"])("names the file from the root in %s", (format) => {
    const repo = history({ [ORDER]: order() });
    repo.edit({ [ORDER]: order({ total: "long" }) });
    const { status, stdout } = repo.runWith({ cwd: "schemas" }, "check", ".", "--base", "main", "--format", format);
    expect({ status, stdout }).toEqual({ status: 1, stdout: says(ORDER) });
    expect(stdout).not.toMatch(/vundefined|Order v\d/);
  });

  test("lists in Markdown what a passing branch changes, a shared type once", () => {
    const repo = history({ [ORDER]: order({ to: "Address" }), "schemas/address.avsc": address() });
    repo.edit({ "schemas/address.avsc": address({ postcode: NOTE }), "schemas/new.avsc": record("Refund", {}) });
    const { status, stdout } = repo.run("check", "schemas", "--base", "main", "--format", "markdown");
    expect(status).toBe(0);
    expect(stdout.match(/Address\.postcode/g)).toHaveLength(1);
    expect(stdout).toContain("Refund");
  });

  test("checks a folder that is a tree as one, whatever it is called", () => {
    for (const [tree, path] of [
      ["protocols", "protocols"],
      ["protocols", "."],
      ["avro", "avro"],
    ]) {
      const repo = history({ [`${tree}/Order/v1/Order.avsc`]: order() });
      repo.edit({ [`${tree}/Order/v2/Order.avsc`]: order({ total: "long" }) });
      expect(repo.report(path, "--base", "main").findings).toContainEqual(
        expect.objectContaining({ rule: "field-without-default", version: 2 }),
      );
    }
  });

  test.each(["schemas", "protocols"])("checks the files around version folders in %s too", (folder) => {
    const [key, payment] = [`${folder}/Key.avsc`, (version) => `${folder}/payment/v${version}/payment.avsc`];
    const repo = history({ [key]: record("Key", { a: "string" }), [payment(1)]: record("Payment", {}) });
    const errors = () => repo.report(folder, "--base", "main").findings.filter(({ severity }) => severity === "error");
    repo.edit({ [key]: record("Key", { a: "int" }), [payment(1)]: record("Payment", { note: NOTE }) });
    expect(errors()).toMatchObject([{ file: key }]);
    repo.edit({ [payment(1)]: record("Payment", {}), [payment(2)]: record("Payment", { cents: "long" }) });
    expect(errors()).toMatchObject([{ file: key }, { file: payment(2) }]);
  });

  test("compares a submodule with the commit that the base gave it", () => {
    const upstream = history({ "order.avsc": order() });
    const repo = history({ "README.md": "" });
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", upstream.folder, "schemas");
    repo.commit();
    repo.git("branch", "--force", "main");
    repo.write({ [ORDER]: order({ total: "long" }) });
    repo.git("-C", "schemas", "commit", "--all", "--message", "Change");
    repo.git("-C", "schemas", "branch", "--force", "main");
    expect(repo.report("schemas", "--base", "main")).toMatchObject({ status: 1, findings: [{ file: ORDER }] });

    const mergeBump = (fields) => {
      repo.write({ [ORDER]: order(fields) });
      repo.git("-C", "schemas", "commit", "--all", "--message", "Change");
      repo.commit();
      repo.git("branch", "--force", "main");
    };
    mergeBump({ note: NOTE });
    mergeBump({});
    repo.write({ [ORDER]: order({ note: withDefault("int", 0) }) });
    expect(repo.report("schemas", "--base", "main").findings).toContainEqual(
      expect.objectContaining({ severity: "error", rule: "type-mismatch", path: "note" }),
    );
  });

  test("takes the config above the path where the working folder has none", () => {
    const repo = history({ [`shop/${ORDER}`]: order(), "shop/avrolve.json": { compatibility: "FORWARD" } });
    repo.edit({ [`shop/${ORDER}`]: order({ total: "long" }) });
    expect(repo.report("shop/schemas", "--base", "main")).toMatchObject({ status: 0, findings: [] });
    repo.write({ [`bank/${ORDER}`]: order() });
    expect(repo.run("check", "shop/schemas", "bank/schemas")).toMatchObject({
      status: 2,
      stderr: says("each by itself"),
    });
  });

  test("passes over no config below the path", () => {
    const repo = history({ [`shop/${ORDER}`]: order(), "shop/avrolve.json": { compatibility: "FORWARD" } });
    repo.edit({ [`shop/${ORDER}`]: order({ total: "long" }) });
    expect(repo.report(".", "--base", "main")).toMatchObject({ status: 0, findings: [] });
    repo.write({ [`bank/${ORDER}`]: order() });
    expect(repo.run("check", ".")).toMatchObject({ status: 2, stderr: says("some are under shop/avrolve.json") });
    repo.write({ "bank/avrolve.json": {} });
    expect(repo.run("check", ".")).toMatchObject({
      status: 2,
      stderr: says("bank/avrolve.json and shop/avrolve.json"),
    });
  });

  test("a config below the path counts even where the working folder has one, unless --config names that", () => {
    const repo = history({
      [`shop/${ORDER}`]: order(),
      "shop/avrolve.json": {},
      "avrolve.json": { compatibility: "NONE" },
    });
    repo.edit({ [`shop/${ORDER}`]: order({ total: "long" }) });
    expect(repo.report("shop", "--base", "main").status).toBe(1);
    expect(repo.report("shop", "--base", "main", "--config", ".").status).toBe(0);
  });

  test.each(["shop", "moved"])("finds the base's tree from outside its project, at %s", (folder) => {
    const file = "protocols/Order/v1/Order.avsc";
    const repo = history({ [`shop/${file}`]: order(), "shop/avrolve.json": { protocols: "protocols" } });
    if (folder !== "shop") repo.git("mv", "shop", folder);
    expect(repo.report(folder, "--base", "main")).toMatchObject({ status: 0, findings: [] });
    repo.edit({ [`${folder}/${file}`]: order({ id: "int" }) });
    expect(repo.report(folder, "--base", "main").findings).toMatchObject([{ rule: "released-version-changed" }]);
  });

  test("gives no rollout advice where the branch clashes with a newer base", () => {
    const repo = history({ [ORDER]: order() });
    repo.git("switch", "main");
    repo.commit({ [ORDER]: order({ note: withDefault("int", 0) }) });
    repo.git("switch", "feature");
    repo.edit({ [ORDER]: order({ note: NOTE }) });
    expect(repo.report("schemas", "--base", "main")).toMatchObject({ status: 1, advice: [] });
  });

  test("refuses a sparse checkout that lacks a schema", () => {
    const repo = history({ "schemas/a/order.avsc": order(), "schemas/b/address.avsc": address() });
    repo.git("sparse-checkout", "set", "schemas/a");
    expect(repo.run("check", "schemas", "--base", "main")).toMatchObject({
      status: 2,
      stderr: says("not checked out"),
    });
  });

  test("takes a folder named protocols for what it holds", () => {
    const repo = history({ "protocols/orders/v1/placed.avsc": order(), "avrolve.json": { compatibility: "FULL" } });
    repo.edit({ "protocols/orders/v1/placed.avsc": order({ total: "long" }) });
    expect(repo.report("protocols", "--base", "main").findings).toMatchObject([{ rule: "field-without-default" }]);
  });

  test("never passes bad input", () => {
    const repo = history(
      { [ORDER]: order(), "empty/README.md": "", ".gitignore": "built" },
      { [ORDER]: order({ note: NOTE }) },
    );
    const elsewhere = project({ [ORDER]: order() });
    repo.write({ "built/order.avsc": order() });
    const refusal = (place, ...args) => {
      const { status, stdout, stderr } = place.run("check", ...args);
      expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
      return stderr;
    };
    expect(refusal(repo, "schemas", "shemas")).toContain('shemas does not exist. Did you mean "schemas"?');
    expect(refusal(repo, "empty")).toContain("holds no .avsc");
    expect(refusal(repo, "schemas/*.avdl")).toContain("matches no .avsc");
    expect(refusal(repo, "empty/README.md")).toContain("is not an .avsc");
    expect(refusal(repo, "schemas", "--base", "mian")).toContain("git branch --all");
    expect(refusal(repo, "built", "--base", "main")).toContain("Git ignores built/order.avsc");
    expect(refusal(repo, elsewhere.path("schemas"), "--base", "main")).toContain("not in a git repository");
    expect(refusal(repo, "schemas", elsewhere.path("schemas"), "--base", "main")).toContain("not in a git repository");
    symlinkSync(elsewhere.path(ORDER), repo.path("schemas/link.avsc"));
    expect(refusal(repo, "schemas", "--base", "main")).toContain("link out of the repository");

    const shallow = workingTree();
    shallow.git("clone", "--depth", "1", "--branch", "main", `file://${repo.folder}`, ".");
    expect(refusal(shallow, "schemas", "--base", "origin/main")).toContain("git fetch --unshallow");
    shallow.write({ "avrolve.json": { sources: ["schemas"] } });
    expect(shallow.run("verify")).toMatchObject({ status: 2, stderr: says("git fetch --unshallow") });
    shallow.write({ [ORDER]: order({ note: NOTE, total: "long" }) });
    expect(shallow.run("check", "schemas", "--base", "origin/main", "--level", "FULL").status).toBe(1);
  });
});

describe("diff FILE FILE", () => {
  test("compares two schemas, whose types may lie beside them", () => {
    const app = project({
      "a.avsc": order({ to: "Address" }),
      "b.avsc": order({ to: "Address", n: "int" }),
      "address.avsc": address(),
    });
    expect(app.run("diff", "a.avsc", "b.avsc")).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/\+ n: .*\n\nb.avsc cannot read all of a.avsc's data; a.avsc reads b.avsc's data/),
    });
    expect(app.run("diff", "a.avsc", "c.avsc")).toMatchObject({ status: 2, stderr: says("There is no file c.avsc") });
    app.write({ "c.avsc": "{" });
    expect(app.run("diff", "a.avsc", "c.avsc")).toMatchObject({ status: 1, stderr: says("c.avsc:1") });
  });

  test("pairs the types of files that hold several", () => {
    const app = project({
      "a.avdl": "protocol P { enum Kind { A } record Order { Kind kind; } record Old { int x; } }",
      "b.avsc": [record("Order", { kind: "Kind" }), enumOf("Kind", ["A", "B"]), record("New", { y: "int" })],
    });
    const { changes } = JSON.parse(app.run("diff", "a.avdl", "b.avsc", "--format", "json").stdout);
    expect(changes.map(({ kind, path }) => `${kind} ${path}`)).toEqual([
      "symbol-added Kind",
      "type-added New",
      "type-removed Old",
    ]);
  });
});
