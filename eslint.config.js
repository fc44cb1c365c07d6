import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

/** A folder imports only from those after it. */
const LAYERS = [
  "cli",
  "stream",
  "registry",
  "generated",
  "codegen",
  "report",
  "testing",
  "data",
  "tree",
  "compat",
  "values",
  "codec",
  "schema",
  "wire",
];
/** What `avrolve`, `avrolve/values` and `avrolve/wire` are made of, which also run in a browser. */
const PORTABLE = ["compat", "values", "codec", "schema", "wire"];

function layerRule(layer, index) {
  const patterns = LAYERS.slice(0, index).map((above) => ({
    regex: `^(\\.\\./)+(src/)?${above}/`,
    message: `${layer} lies below ${above}; see docs/architecture.md.`,
  }));
  if (layer === "cli")
    patterns.push({
      regex: "^\\.\\./\\.\\./stream/(?!index\\.js)",
      message: "Commands call what avrolve/stream exports.",
    });
  if (PORTABLE.includes(layer)) patterns.push({ regex: "^node:", message: `${layer} also runs in a browser.` });
  if (layer === "wire") patterns.push({ regex: "^[^.]", message: "wire has no dependencies." });
  return {
    files: [layer === "codegen" ? "codegen/**" : `src/${layer}/**`],
    rules: { "no-restricted-imports": ["error", { patterns }] },
  };
}

export default defineConfig(
  {
    ignores: [
      "dist",
      "examples/order-service",
      ".scratch",
      ".wireit",
      "src/generated",
      "test/stored/generated-*",
      "src/tree/validators.js",
    ],
  },
  js.configs.recommended,
  { files: ["test/**/*.ts"], extends: [ts.configs.recommended] },
  {
    files: ["{src,codegen,scripts,examples}/**/*.ts"],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { project: ["tsconfig.json", "tsconfig.browser.json"] } },
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "TSImportType[source.value=/^\\./]",
          message: "Use `import type`, which the check for circles sees.",
        },
      ],
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      // noUncheckedIndexedAccess is on, so an index that is known to be in range needs one.
      "@typescript-eslint/no-non-null-assertion": "off",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    },
  },
  LAYERS.map(layerRule),
);
